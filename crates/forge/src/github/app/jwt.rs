//! The JWT by which an App proves itself.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use driveby_core::Pem;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use super::our_time;
use crate::http::{Authoriser, Reply};
use crate::{ForgeError, Result, Secret};

/// Seconds. GitHub takes none that is issued in its future or lasts over ten minutes.
const BACKDATING: i64 = 60;
const LIFE: i64 = 480;

pub(super) struct Signer {
    id: String,
    key_file: PathBuf,
    /// Seconds that GitHub's clock was ahead of ours in its last reply.
    skew: AtomicI64,
}

impl Signer {
    pub(super) fn new(id: &str, key_file: &Path) -> Self {
        Self { id: id.into(), key_file: key_file.into(), skew: AtomicI64::new(0) }
    }

    fn sign(&self) -> Result<String, String> {
        let pem =
            std::fs::read(&self.key_file).map_err(|error| format!("cannot be read ({error})"))?;
        let key = private_key(&pem)?;
        let now = our_time() + self.skew.load(Ordering::Relaxed);
        // An id is a number, and a client id is text.
        let issuer = self.id.parse::<u64>().map_or_else(|_| json!(self.id), Value::from);
        let parts = [
            json!({"alg": "RS256", "typ": "JWT"}),
            json!({"iss": issuer, "iat": now - BACKDATING, "exp": now + LIFE}),
        ];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| "cannot sign")?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

impl Authoriser for Signer {
    fn token(&self, _: Option<&Secret>) -> Result<Secret> {
        self.sign().map(Secret::new).map_err(|why| {
            ForgeError::Credential(format!(
                "the App's key {} {why}; give the .pem file from the App's settings page",
                self.key_file.display()
            ))
        })
    }

    fn identity(&self, _: &Secret) -> Secret {
        Secret::new(format!("app {}", self.id))
    }

    fn observe(&self, reply: &Reply) {
        if let Some(date) = reply.date() {
            self.skew.store(date.0 - our_time(), Ordering::Relaxed);
        }
    }
}

/// From PKCS#1 or PKCS#8 in PEM. An error shows nothing of the file.
fn private_key(pem: &[u8]) -> Result<RsaKeyPair, String> {
    let der = Pem::private_key(pem).map_err(|why| why.to_string())?.der;
    (RsaKeyPair::from_der(&der).or_else(|_| RsaKeyPair::from_pkcs8(&der)))
        .map_err(|_| "is no RSA key of 2048 to 4096 bits".into())
}
