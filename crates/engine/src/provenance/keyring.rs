//! The signing key, and the list of every public key that this home has signed with.
//!
//! The list is what tells a lost key from a first run, and what keeps old commits verifiable.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ed25519_dalek::SigningKey;

use super::PublicKey;
use crate::home::Home;
use crate::storage::Lock;
use crate::{Code, Error, Result};

const SECRET_PREFIX: &str = "ed25519-secret:";
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Keyring<'a> {
    home: &'a Home,
    secret_file: PathBuf,
    public_file: PathBuf,
}

impl<'a> Keyring<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self { home, secret_file: home.signing_key_file(), public_file: home.public_keys_file() }
    }

    /// Oldest first. Needs no secret and creates nothing.
    pub(crate) fn public_keys(&self) -> Result<Vec<PublicKey>> {
        let text = read(&self.public_file)?.map(|(text, _)| text).unwrap_or_default();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let keys = lines.map(|(number, line)| {
            line.parse().map_err(|why| {
                let message = format!("{}:{number}: {why}", self.public_file.display());
                Error::new(Code::BadKey, message, "mend or delete that line")
            })
        });
        keys.collect()
    }

    /// The key in use, if one has been made. Creates nothing.
    pub(crate) fn existing(&self) -> Result<Option<PublicKey>> {
        Ok(self.secret(&self.public_keys()?)?.as_ref().map(PublicKey::of))
    }

    /// The key in use, which the first call makes.
    pub(crate) fn current(&self) -> Result<PublicKey> {
        Ok(PublicKey::of(&self.signing_key()?))
    }

    pub(super) fn signing_key(&self) -> Result<SigningKey> {
        self.alone(|| {
            let listed = self.public_keys()?;
            let key = match self.secret(&listed)? {
                Some(key) => key,
                None => generate().and_then(|key| self.save_secret(&key).map(|()| key))?,
            };
            // Listed last, so that a crash before this does not look like a lost key.
            if listed.is_empty() {
                self.save_public(&[PublicKey::of(&key)])?;
            }
            Ok(key)
        })
    }

    /// Replaces the secret, whatever state it is in. Earlier public keys stay listed.
    pub(crate) fn rotate(&self) -> Result<PublicKey> {
        self.alone(|| {
            let mut listed = self.public_keys()?;
            if listed.is_empty() {
                listed.extend(self.secret(&[]).ok().flatten().as_ref().map(PublicKey::of));
            }
            let key = generate()?;
            listed.push(PublicKey::of(&key));
            // Listed first, so that a crash between the two leaves the old key in use.
            self.save_public(&listed)?;
            self.save_secret(&key)?;
            Ok(PublicKey::of(&key))
        })
    }

    fn secret(&self, listed: &[PublicKey]) -> Result<Option<SigningKey>> {
        let path = self.secret_file.display();
        let bad = |what: &str, remedy: &str| {
            let hint = format!("{remedy}, or make a new one with `driveby key rotate`");
            Error::new(Code::BadKey, format!("the signing key {path} {what}"), hint)
        };
        let Some((text, mode)) = read(&self.secret_file)? else {
            // A link whose target is gone stands for a key too.
            return match listed.is_empty() && !self.secret_file.is_symlink() {
                true => Ok(None),
                false => Err(bad("is missing, though one was made before", "restore it")),
            };
        };
        if mode & 0o077 != 0 {
            let what = format!("is open to other users (mode {:o})", mode & 0o777);
            return Err(bad(&what, "run `chmod 600` on it if nobody has read it"));
        }
        let seed = (text.trim().to_ascii_lowercase().strip_prefix(SECRET_PREFIX))
            .and_then(|seed| hex::decode(seed).ok()?.try_into().ok());
        let key = SigningKey::from_bytes(&seed.ok_or_else(|| bad("is damaged", "restore it"))?);
        if !listed.is_empty() && !listed.contains(&PublicKey::of(&key)) {
            let what =
                format!("is damaged or replaced: {} does not list it", self.public_file.display());
            return Err(bad(&what, "restore both files from one backup"));
        }
        Ok(Some(key))
    }

    fn save_secret(&self, key: &SigningKey) -> Result<()> {
        write(&self.secret_file, &format!("{SECRET_PREFIX}{}\n", hex::encode(key.to_bytes())))
    }

    fn save_public(&self, keys: &[PublicKey]) -> Result<()> {
        write(&self.public_file, &keys.iter().map(|key| format!("{key}\n")).collect::<String>())
    }

    fn alone<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let file = self.home.lock_file("signing")?;
        file.lock().map_err(|cause| Error::io("lock", &self.secret_file, &cause))?;
        let _lock = Lock::File(file);
        work()
    }
}

fn generate() -> Result<SigningKey> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|cause| {
        Error::new(Code::Fault, format!("the system gave no random bytes: {cause}"), "try again")
    })?;
    Ok(SigningKey::from_bytes(&seed))
}

/// A file's text and mode.
fn read(path: &Path) -> Result<Option<(String, u32)>> {
    let mut bytes = Vec::new();
    let mode = File::open(path).and_then(|file| {
        (&file).take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(file.metadata()?.permissions().mode())
    });
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
    match mode {
        Ok(mode) => Ok(Some((text, mode))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", path, &cause)),
    }
}

/// All or nothing, with mode 0600, and on disk before anything is signed.
fn write(path: &Path, text: &str) -> Result<()> {
    let dir = path.parent().unwrap_or(path);
    let written = tempfile::NamedTempFile::new_in(dir).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(dir)?.sync_all()
    });
    written.map_err(|cause| Error::io("write", path, &cause))
}
