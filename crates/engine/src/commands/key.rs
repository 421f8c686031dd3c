//! `driveby key`: the public half of the signing key, and rotation.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::provenance::{Keyring, PublicKey};
use crate::{Caller, Command, Engine, Result};

/// Makes the key if there has never been one, so that it can be trusted before the first fix.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub rotate: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Keys {
    pub key: PublicKey,
    /// They sign no more, and what they signed still verifies.
    pub retired: Vec<PublicKey>,
    pub rotated: bool,
    pub secret_file: PathBuf,
}

impl Command for Key {
    type Response = Keys;

    fn execute(self, engine: &Engine, _: &Caller) -> Result<Keys> {
        let keyring = Keyring::of(&engine.home);
        let key = if self.rotate { keyring.rotate()? } else { keyring.current()? };
        let retired = keyring.public_keys()?.into_iter().filter(|other| *other != key).collect();
        Ok(Keys { key, retired, rotated: self.rotate, secret_file: engine.home.signing_key_file() })
    }
}
