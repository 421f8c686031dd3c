//! Where driveby keeps its own files.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use driveby_core::Digest;
use driveby_spool::HomeDirs;

use crate::{Code, Error, Result};

pub(crate) struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

impl Home {
    pub(crate) fn from_environment() -> Result<Self> {
        let HomeDirs { config, data, cache } = HomeDirs::from_environment().ok_or_else(|| {
            Error::new(Code::Usage, "there is no home directory", "set HOME or DRIVEBY_HOME")
        })?;
        Ok(Self { config, data, cache })
    }

    /// Only a real write tells: some sandboxes leave the permission bits as they are.
    pub(crate) fn try_writing(&self) -> Result<()> {
        self.create()?;
        let probe = self.data.join(format!("probe-{}", std::process::id()));
        File::create(&probe).map_err(|cause| Error::io("write to", &self.data, &cause))?;
        let _ = std::fs::remove_file(probe);
        Ok(())
    }

    pub(crate) fn create(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.data).map_err(|cause| Error {
            hint: "set DRIVEBY_HOME to a directory that you can write".into(),
            ..Error::io("create", &self.data, &cause)
        })
    }

    pub(crate) fn directories(&self) -> Vec<PathBuf> {
        vec![self.config.clone(), self.data.clone(), self.cache.clone()]
    }

    /// The operator's relative paths count from here.
    pub(crate) fn config_dir(&self) -> &Path {
        &self.config
    }

    pub(crate) fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub(crate) fn store_file(&self) -> PathBuf {
        self.data.join("store.db")
    }

    pub(crate) fn init_receipt_file(&self) -> PathBuf {
        self.data.join("init.json")
    }

    pub(crate) fn signing_key_file(&self) -> PathBuf {
        self.data.join("signing.key")
    }

    pub(crate) fn public_keys_file(&self) -> PathBuf {
        self.data.join("public-keys")
    }

    /// driveby's own clone of a connected repository.
    pub(crate) fn mirror_dir(&self, identity: &str) -> PathBuf {
        self.data.join("mirrors").join(format!("{}.git", Digest::of(identity.as_bytes()).short()))
    }

    pub(crate) fn forge_state_dir(&self) -> PathBuf {
        self.cache.join("forges")
    }

    pub(crate) fn models_dir(&self) -> PathBuf {
        self.cache.join("models")
    }

    pub(crate) fn scratch_dir(&self) -> PathBuf {
        self.cache.join("checkouts")
    }

    /// A worker's copies of what it has fetched from the coordinator.
    pub(crate) fn clones_dir(&self) -> PathBuf {
        self.cache.join("clones")
    }

    pub(crate) fn dependency_cache_dir(&self) -> PathBuf {
        self.cache.join("dependencies")
    }

    /// The kernel drops a lock on this file when its holder dies, however it dies.
    pub(crate) fn lock_file(&self, name: &str) -> Result<File> {
        self.create()?;
        let path = self.data.join(name).with_extension("lock");
        let file = File::options().create(true).append(true).open(&path);
        file.map_err(|cause| Error::io("open", &path, &cause))
    }
}
