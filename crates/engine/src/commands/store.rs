//! `driveby store move`, `backup` and `restore`, which are run where the store is, and `expire`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};
use std::path::{Path, PathBuf};

use driveby_store::{BACKUP_OPENING, Contents, DatabaseUrl, Store, StoreError, TURN_LOCK};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::retention::{self, Expiring};
use crate::storage::{Lock, STANDING_LOCK};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// Moves the SQLite store to PostgreSQL.
#[derive(Clone, Serialize, Deserialize)]
pub struct MoveStore {
    /// `None` for the database that is configured.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StoreMoved {
    pub from: PathBuf,
    /// Without its password.
    pub to: String,
    pub rows: BTreeMap<String, u64>,
    /// Whether driveby already looks for its store there.
    pub is_configured: bool,
}

impl Command for MoveStore {
    type Response = StoreMoved;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<StoreMoved> {
        caller.must_be_a_person("store move")?;
        engine.must_hold_the_store()?;
        let configured = engine.database_url()?;
        let given = self.url.map(|url| url.parse::<DatabaseUrl>()).transpose()?;
        let url = given.or(configured.clone()).ok_or_else(|| {
            let hint = "give its URL, or set DRIVEBY_DATABASE_URL";
            Error::new(Code::Usage, "no database is named", hint)
        })?;
        let (from, to) = (engine.home.store_file(), url.to_string());
        if !from.exists() {
            let hint = "there is nothing to move; set DRIVEBY_DATABASE_URL to start a store there";
            return Err(Error::new(
                Code::NotFound,
                format!("there is no {}", from.display()),
                hint,
            ));
        }
        let source = engine.open_store_file()?;
        let _still = keep_engines_out(|name| engine.try_lock_file(name))?;
        let failed = |cause| Error::from(cause).about(&to);
        let target = Store::postgres(&url).map_err(failed)?;
        let begin = |table: &str| engine.step(&format!("copying {table}"));
        let rows = source.move_to(&target, &begin).map_err(failed)?.into_iter().collect();
        let is_configured = configured.is_some_and(|it| it.to_string() == to);
        Ok(StoreMoved { from, to, rows, is_configured })
    }
}

fn keep_engines_out(try_lock: impl Fn(&str) -> Result<Option<Lock>>) -> Result<[Lock; 2]> {
    let locks = try_lock(STANDING_LOCK)?.zip(try_lock(TURN_LOCK)?);
    locks.map(Into::into).ok_or_else(|| {
        let hint = "stop `driveby run` or `driveby serve`, and try again; nothing was changed";
        Error::new(Code::WrongState, "an engine is at work on the store", hint)
    })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackUp {
    pub file: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BackedUp {
    pub file: PathBuf,
    pub rows: BTreeMap<String, u64>,
    /// The signing key, the public keys and the config, of which there is no copy in it.
    pub left_out: Vec<PathBuf>,
}

impl Command for BackUp {
    type Response = BackedUp;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<BackedUp> {
        let store = engine.existing_store()?.ok_or_else(|| {
            let hint = "run it where the store is, with its DRIVEBY_HOME or DRIVEBY_DATABASE_URL";
            Error::new(Code::NotFound, "there is no store here", hint)
        })?;
        let file = caller.dir.join(self.file);
        if file.exists() && !may_be_replaced(&file) {
            let message = format!("{} exists, and is no back-up", file.display());
            return Err(Error::new(Code::Usage, message, "name another file"));
        }
        engine.step("writing the back-up");
        let rows = write_whole(store, &file).map_err(|it| about_file("write", &file, it))?;
        let home = &engine.home;
        let others = [home.signing_key_file(), home.public_keys_file(), home.config_file()];
        let left_out = others.into_iter().filter(|it| it.exists()).collect();
        Ok(BackedUp { file, rows: rows.into_iter().collect(), left_out })
    }
}

/// An earlier back-up, or an empty file.
fn may_be_replaced(file: &Path) -> bool {
    let opening = || io::read_to_string(File::open(file)?.take(BACKUP_OPENING.len() as u64));
    file.is_file() && opening().is_ok_and(|it| it.is_empty() || it == BACKUP_OPENING)
}

/// A temporary file is made with mode 0600.
fn write_whole(store: &Store, file: &Path) -> Result<Contents, StoreError> {
    let dir = file.parent().unwrap_or(Path::new("/"));
    let draft = tempfile::Builder::new().prefix(".driveby-backup-").tempfile_in(dir)?;
    let rows = store.back_up(BufWriter::new(draft.as_file()))?;
    draft.as_file().sync_all()?;
    draft.persist(file).map_err(io::Error::from)?;
    File::open(dir)?.sync_all()?;
    Ok(rows)
}

fn about_file(verb: &str, file: &Path, cause: StoreError) -> Error {
    match cause {
        StoreError::Io(cause) => {
            let hint = "nothing was changed; check the path, its permissions and the free space";
            Error::new(Code::Usage, format!("cannot {verb} {}: {cause}", file.display()), hint)
        }
        StoreError::BadBackup(_) | StoreError::TooNew { .. } => {
            Error::from(cause).about(&file.display().to_string())
        }
        _ => cause.into(),
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restore {
    pub file: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    /// A file, or a URL without its password.
    pub into: String,
    pub rows: BTreeMap<String, u64>,
    /// Where the signing key belongs, if it is not there.
    pub missing_key: Option<PathBuf>,
}

impl Command for Restore {
    type Response = Restored;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Restored> {
        caller.must_be_a_person("store restore")?;
        let path = caller.dir.join(self.file);
        let failed = |cause| about_file("read", &path, cause);
        // Before the store is opened, which would create it.
        engine.step("checking the back-up");
        let file = checked(&path).map_err(failed)?;
        let store = engine.store()?;
        let _still = keep_engines_out(|name| engine.try_lock(name))?;
        engine.step("restoring");
        let rows = store.restore(BufReader::new(file)).map_err(failed)?.into_iter().collect();
        let missing_key = Some(engine.home.signing_key_file()).filter(|key| !key.exists());
        Ok(Restored { into: store.place().into(), rows, missing_key })
    }
}

fn checked(path: &Path) -> Result<File, StoreError> {
    let mut file = File::open(path)?;
    Store::check_backup(BufReader::new(&file))?;
    file.rewind()?;
    Ok(file)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expire {
    /// Only counts.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Expired {
    pub dry_run: bool,
    pub expired: BTreeMap<Expiring, u64>,
}

impl Command for Expire {
    type Response = Expired;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Expired> {
        caller.must_rule_over_all("store expire")?;
        let expired = match engine.existing_store()? {
            None => BTreeMap::new(),
            Some(_) if self.dry_run => retention::count_old(engine)?,
            Some(_) => retention::expire_all(engine, &caller.actor)?,
        };
        Ok(Expired { dry_run: self.dry_run, expired })
    }
}
