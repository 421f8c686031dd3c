//! `[temporal]`: where attempts wait for workers.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use driveby_core::{InvalidPem, Pem};
use driveby_sandbox::run_credential_command;
use serde::Deserialize;

use super::environment::variable;
use super::values::{Delay, Script, Timeout, some_path};
use crate::{Code, Engine, Error, Result};

const ADDRESS_VARIABLE: &str = "DRIVEBY_TEMPORAL_ADDRESS";
const KEY_VARIABLE: &str = "DRIVEBY_TEMPORAL_API_KEY";
const SHORTEST_HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TemporalTable {
    address: Option<String>,
    namespace: String,
    task_queue: String,
    heartbeat_timeout: Timeout,
    deliveries: NonZeroU32,
    grace: Delay,
    tls: Option<bool>,
    #[serde(deserialize_with = "some_path")]
    tls_ca: Option<PathBuf>,
    #[serde(deserialize_with = "some_path")]
    tls_cert: Option<PathBuf>,
    #[serde(deserialize_with = "some_path")]
    tls_key: Option<PathBuf>,
    tls_server_name: Option<String>,
    api_key_env: Option<String>,
    api_key_command: Option<Script>,
}

impl Default for TemporalTable {
    fn default() -> Self {
        Self {
            address: None,
            namespace: "default".into(),
            task_queue: "driveby".into(),
            heartbeat_timeout: Timeout(Duration::from_secs(30)),
            deliveries: const { NonZeroU32::new(5).expect("it is not zero") },
            grace: Delay(20),
            tls: None,
            tls_ca: None,
            tls_cert: None,
            tls_key: None,
            tls_server_name: None,
            api_key_env: None,
            api_key_command: None,
        }
    }
}

/// The table and the environment, checked, with the files that they name read.
pub struct TemporalConfig {
    pub address: String,
    pub namespace: String,
    pub task_queue: String,
    pub heartbeat_timeout: Duration,
    pub deliveries: NonZeroU32,
    pub grace: Duration,
    pub tls: Option<TemporalTls>,
    pub api_key: Option<TemporalKey>,
}

pub struct TemporalTls {
    pub authority: Option<Vec<u8>>,
    pub server_name: Option<String>,
    pub certificate_and_key: Option<(Vec<u8>, Vec<u8>)>,
}

pub enum TemporalKey {
    Given(String),
    Command(String),
}

impl TemporalKey {
    pub fn get(&self) -> Result<String, String> {
        match self {
            Self::Given(key) => Ok(key.clone()),
            Self::Command(command) => run_credential_command(command)
                .map_err(|cause| format!("`api_key_command` failed: {cause}")),
        }
    }
}

impl Engine {
    /// `None` if neither config.toml nor the environment asks for Temporal.
    pub fn temporal(&self) -> Result<Option<TemporalConfig>> {
        let address = variable(ADDRESS_VARIABLE);
        let table = self.config()?.temporal.clone();
        let table = table.or_else(|| address.is_some().then(TemporalTable::default));
        table.map(|table| table.resolve(address)).transpose()
    }
}

impl TemporalTable {
    fn resolve(self, address: Option<String>) -> Result<TemporalConfig> {
        let address = address.or(self.address.clone()).unwrap_or_default().trim().to_lowercase();
        if !is_host_and_port(&address) {
            let hint = format!("set `address = \"HOST:PORT\"` there, or {ADDRESS_VARIABLE}");
            return Err(bad("needs an address such as \"temporal.example.com:7233\"", hint));
        }
        let [namespace, task_queue] = [&self.namespace, &self.task_queue].map(|it| it.trim());
        if namespace.is_empty() || task_queue.is_empty() {
            return Err(bad(
                "has an empty `namespace` or `task_queue`",
                "name it, or leave it out",
            ));
        }
        if self.heartbeat_timeout.0 < SHORTEST_HEARTBEAT_TIMEOUT {
            return Err(bad("has a `heartbeat_timeout` under a second", "try \"30s\""));
        }
        let api_key = self.api_key()?;
        Ok(TemporalConfig {
            address,
            namespace: namespace.into(),
            task_queue: task_queue.into(),
            heartbeat_timeout: self.heartbeat_timeout.0,
            deliveries: self.deliveries,
            grace: Duration::from_secs(self.grace.0.into()),
            tls: self.tls(api_key.is_some())?,
            api_key,
        })
    }

    fn api_key(&self) -> Result<Option<TemporalKey>> {
        match (&self.api_key_command, &self.api_key_env) {
            (Some(_), Some(_)) => {
                Err(bad("has both `api_key_command` and `api_key_env`", "keep one of them"))
            }
            (Some(Script(command)), None) => Ok(Some(TemporalKey::Command(command.clone()))),
            (None, Some(name)) => match variable(name) {
                Some(key) => Ok(Some(TemporalKey::Given(key))),
                None => Err(bad("finds no key in the variable that `api_key_env` names", "set it")),
            },
            (None, None) => Ok(variable(KEY_VARIABLE).map(TemporalKey::Given)),
        }
    }

    fn tls(&self, has_api_key: bool) -> Result<Option<TemporalTls>> {
        let is_described = self.tls_server_name.is_some()
            || [&self.tls_ca, &self.tls_cert, &self.tls_key].iter().any(|it| it.is_some());
        if is_described && self.tls == Some(false) {
            return Err(bad("has `tls = false` beside other TLS keys", "remove one or the other"));
        }
        if !self.tls.unwrap_or(is_described || has_api_key) {
            return Ok(None);
        }
        let certificate_and_key = match (&self.tls_cert, &self.tls_key) {
            (Some(certificate), Some(key)) => Some((certificates(certificate)?, private_key(key)?)),
            (None, None) => None,
            _ => return Err(bad("has only one of `tls_cert` and `tls_key`", "give both")),
        };
        let authority = self.tls_ca.as_deref().map(certificates).transpose()?;
        let server_name = self.tls_server_name.clone();
        Ok(Some(TemporalTls { authority, server_name, certificate_and_key }))
    }
}

fn certificates(path: &Path) -> Result<Vec<u8>> {
    let all = pem(path, Pem::certificates, "name a PEM file of certificates")?;
    Ok(String::from_iter(all.iter().map(Pem::to_text)).into())
}

fn private_key(path: &Path) -> Result<Vec<u8>> {
    let key = pem(path, Pem::private_key, "name a PEM file of a private key with no passphrase")?;
    Ok(key.to_text().into())
}

/// The client would take a file that it cannot use for an outage, and wait for that to pass.
fn pem<T>(
    path: &Path,
    parse: fn(&[u8]) -> std::result::Result<T, InvalidPem>,
    hint: &str,
) -> Result<T> {
    let unusable = |why: String| bad(&format!("names {}, which {why}", path.display()), hint);
    let bytes = std::fs::read(path).map_err(|it| unusable(format!("cannot be read ({it})")))?;
    parse(&bytes).map_err(|why| unusable(why.to_string()))
}

fn is_host_and_port(address: &str) -> bool {
    let is_of_a_host = |c: char| c.is_ascii_alphanumeric() || "-._[]:".contains(c);
    address.rsplit_once(':').is_some_and(|(host, port)| {
        !host.is_empty() && host.chars().all(is_of_a_host) && port.parse::<u16>().is_ok()
    })
}

fn bad(what: &str, hint: impl Into<String>) -> Error {
    Error::new(Code::BadConfig, format!("`[temporal]` in config.toml {what}"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_client_gets_strict_pem_and_a_file_of_the_wrong_kind_is_bad_config() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let strict = "-----BEGIN CERTIFICATE-----\nMAA=\n-----END CERTIFICATE-----\n";
        std::fs::write(&file, format!("\u{feff}  {}", strict.replace('\n', "\r\n  "))).unwrap();
        assert_eq!(certificates(file.path()).unwrap(), strict.as_bytes());
        let error = private_key(file.path()).unwrap_err();
        assert_eq!(error.code, Code::BadConfig);
        assert!(error.message.ends_with("which holds no private key in PEM form"), "{error}");
    }
}
