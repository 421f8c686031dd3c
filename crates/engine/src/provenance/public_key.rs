//! A public key as people write it: `ed25519:` and 64 hex digits.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::{Signature, SigningKey, VerifyingKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const PREFIX: &str = "ed25519:";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey([u8; 32]);

impl PublicKey {
    pub(super) fn of(secret: &SigningKey) -> Self {
        Self(secret.verifying_key().to_bytes())
    }

    pub(super) fn signed(&self, bytes: &[u8], signature: &Signature) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|key| key.verify_strict(bytes, signature).is_ok())
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let bytes =
            text.strip_prefix(PREFIX).and_then(|hex| hex::decode(hex).ok()?.try_into().ok());
        bytes
            .filter(|bytes| VerifyingKey::from_bytes(bytes).is_ok_and(|key| !key.is_weak()))
            .map(Self)
            .ok_or("expected a public key as `driveby key` prints it: `ed25519:` and 64 hex digits")
    }
}

impl TryFrom<String> for PublicKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_in_any_case_but_not_cut_short_or_weak() {
        let key = PublicKey::of(&SigningKey::from_bytes(&[7; 32]));
        let written = key.to_string();
        assert_eq!(format!(" {}\r", written.to_uppercase()).parse(), Ok(key));
        let weak = format!("{PREFIX}01{}", "00".repeat(31));
        for bad in [&written[..70], &written[PREFIX.len()..], &weak] {
            assert!(bad.parse::<PublicKey>().is_err(), "{bad}");
        }
    }
}
