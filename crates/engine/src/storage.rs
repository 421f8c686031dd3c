//! Which store the engine uses, and the locks that cover all who share it.

use std::fs::{File, TryLockError};
use std::sync::OnceLock;

use driveby_core::Document;
use driveby_store::{DatabaseUrl, Held, Store, StoreError};

use crate::{Code, Engine, Error, Result, get_or_try};

/// A standing engine shares a lock of this name, so that others can tell that it is there.
pub(crate) const STANDING_LOCK: &str = "standing";
const URL_VARIABLE: &str = "DRIVEBY_DATABASE_URL";

fn url_in_environment() -> Option<&'static str> {
    static URL: OnceLock<String> = OnceLock::new();
    let read = || std::env::var_os(URL_VARIABLE).unwrap_or_default().to_string_lossy().into();
    Some(URL.get_or_init(read).trim()).filter(|url| !url.is_empty())
}

/// Takes the database's URL out of the environment, so that no child process inherits its password.
///
/// # Safety
/// The process must have no other thread yet.
#[allow(unsafe_code, reason = "no safe call removes a variable from the environment")]
pub unsafe fn withhold_database_url() {
    if url_in_environment().is_some() {
        // SAFETY: no other thread can be reading the environment.
        unsafe { std::env::remove_var(URL_VARIABLE) };
    }
}

/// It ends when it is dropped, or when its holder dies.
pub(crate) enum Lock {
    File(File),
    Database { _held: Held },
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing alone would not do while a child that was just forked shares the file.
        if let Self::File(file) = self {
            let _ = file.unlock();
        }
    }
}

impl Engine {
    pub(crate) fn store(&self) -> Result<&Store> {
        self.must_hold_the_store()?;
        get_or_try(&self.store, || match self.database_url()? {
            Some(url) => {
                Store::postgres(&url).map_err(|it| Error::from(it).about(&url.to_string()))
            }
            None => self.open_store_file(),
        })
    }

    /// For commands that only read, and so should not be the ones to create a store's file.
    pub(crate) fn existing_store(&self) -> Result<Option<&Store>> {
        self.must_hold_the_store()?;
        (self.home.store_file().exists() || self.has_a_database()?)
            .then(|| self.store())
            .transpose()
    }

    /// Whether its connection to the database has ended. Only a new engine can go on.
    pub fn has_lost_its_store(&self) -> bool {
        self.store.get().is_some_and(Store::is_lost)
    }

    pub(crate) fn open_store_file(&self) -> Result<Store> {
        self.home.create()?;
        let file = self.home.store_file();
        Store::sqlite(&file).map_err(|cause| Error::opening_store(&file, cause))
    }

    pub(crate) fn database_url(&self) -> Result<Option<DatabaseUrl>> {
        if let Some(url) = url_in_environment() {
            return url.parse().map(Some).map_err(|it| Error::from(it).about(URL_VARIABLE));
        }
        if self.has_a_database()? { self.config()?.store.url() } else { Ok(None) }
    }

    pub(crate) fn has_a_database(&self) -> Result<bool> {
        if url_in_environment().is_some() {
            return Ok(true);
        }
        self.config().map(|config| config.store.is_set()).or_else(|error| {
            // A broken config stops a command that needs none only if it may name a database.
            let bytes = std::fs::read(self.home.config_file()).unwrap_or_default();
            let text = Document::decode(&bytes).map(|it| it.text.to_lowercase());
            let may_name_one = |it: String| it.contains("store") || it.contains("postgres");
            if text.is_some_and(may_name_one) { Err(error) } else { Ok(false) }
        })
    }

    /// `None` while another process has it.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        if let Some(locks) = self.database_locks()? {
            return Ok(locks.try_take(name)?.map(|_held| Lock::Database { _held }));
        }
        self.try_lock_file(name)
    }

    /// The lock that covers the store's file, whichever store is in use.
    pub(crate) fn try_lock_file(&self, name: &str) -> Result<Option<Lock>> {
        let file = self.home.lock_file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock::File(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cannot_lock(cause)),
        }
    }

    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        self.wait_for_lock(name, |locks| locks.take(name), File::lock)
    }

    /// Any number may share it, and [`Engine::is_locked`] tells others that someone does.
    pub(crate) fn lock_shared(&self, name: &str) -> Result<Lock> {
        self.wait_for_lock(name, |locks| locks.share(name), File::lock_shared)
    }

    pub(crate) fn is_locked(&self, name: &str) -> Result<bool> {
        match self.database_locks()? {
            Some(locks) => Ok(locks.is_held(name)?),
            None => Ok(self.try_lock(name)?.is_none()),
        }
    }

    fn wait_for_lock(
        &self,
        name: &str,
        in_database: impl FnOnce(driveby_store::Locks<'_>) -> Result<Held, StoreError>,
        on_file: fn(&File) -> std::io::Result<()>,
    ) -> Result<Lock> {
        if let Some(locks) = self.database_locks()? {
            return Ok(Lock::Database { _held: in_database(locks)? });
        }
        let file = self.home.lock_file(name)?;
        on_file(&file).map_err(cannot_lock)?;
        Ok(Lock::File(file))
    }

    fn database_locks(&self) -> Result<Option<driveby_store::Locks<'_>>> {
        Ok(if self.has_a_database()? { self.store()?.locks() } else { None })
    }
}

fn cannot_lock(cause: std::io::Error) -> Error {
    let hint = "put DRIVEBY_HOME on a local file system";
    Error::new(Code::Fault, format!("cannot lock the store: {cause}"), hint)
}
