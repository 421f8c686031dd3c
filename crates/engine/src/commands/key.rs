//! `driveby key`: the public half of the signing key, and rotation.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::provenance::{Keyring, PublicKey};
use crate::{Caller, Command, Engine, Result};

/// Makes the key if there has never been one, so that it can be trusted before the first fix.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    #[serde(default)]
    pub rotate: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Keys {
    pub key: PublicKey,
    /// They sign no more, and what they signed still verifies.
    pub retired: Vec<PublicKey>,
    pub rotated: bool,
    /// `None` if it is on a server.
    pub secret_file: Option<PathBuf>,
}

impl Command for Key {
    type Response = Keys;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Keys> {
        if self.rotate {
            caller.must_rule_over_all("key rotate")?;
        }
        let keyring = Keyring::of(&engine.home);
        let key = if self.rotate { keyring.rotate()? } else { keyring.current()? };
        let retired = keyring.public_keys()?.into_iter().filter(|other| *other != key).collect();
        let secret_file = (!caller.is_remote()).then(|| engine.home.signing_key_file());
        Ok(Keys { key, retired, rotated: self.rotate, secret_file })
    }
}
