//! The secrets that stand for grants.

use std::collections::HashMap;

use driveby_core::Grant;
use sha2::{Digest, Sha256};

use crate::{Engine, Error, Result};

/// Redaction knows a token by it.
const PREFIX: &str = "dvby_";

/// All that is kept of a secret. A fast hash will do, since a secret is 256 random bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenDigest(pub(crate) String);

impl TokenDigest {
    pub fn of(secret: &str) -> Self {
        Self(hex::encode(Sha256::digest(secret)))
    }
}

/// 256 random bits, in a form that redaction knows.
pub fn new_secret() -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(Error::fault)?;
    Ok(format!("{PREFIX}{}", hex::encode(random)))
}

impl Engine {
    /// What each token that is in force allows.
    pub fn grants(&self) -> Result<HashMap<TokenDigest, Grant>> {
        let tokens = self.store()?.issued_tokens()?.into_iter();
        Ok(tokens.map(|token| (TokenDigest(token.digest), token.grant)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_redacted_wherever_it_is_pasted() {
        let secret = new_secret().unwrap();
        let redacted = driveby_spool::redact(&format!("the server turned down {secret} again"));
        assert!(!redacted.contains(&secret[PREFIX.len()..]), "{redacted}");
        assert!(redacted.ends_with(" again"), "{redacted}");
    }
}
