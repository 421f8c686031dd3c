//! `[server]` in the operator's config.

use std::num::{NonZeroU8, NonZeroU16, NonZeroU32};
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use ureq::http::Uri;

use super::Timeout;
use crate::{Engine, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub listen: String,
    /// Where clients reach it, with no slash at the end.
    #[serde(deserialize_with = "some_url")]
    pub url: Option<String>,
    hosts: Vec<HostName>,
    /// For each token, as is the next.
    pub requests_per_second: NonZeroU32,
    pub lines_per_second: NonZeroU32,
    pub connections: NonZeroU16,
    /// How many commands are carried out at once.
    pub threads: NonZeroU8,
    read_timeout: Timeout,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:7411".into(),
            url: None,
            hosts: Vec::new(),
            requests_per_second: const { NonZeroU32::new(50_000).unwrap() },
            lines_per_second: const { NonZeroU32::new(100_000).unwrap() },
            // Well inside the usual limit of 1,024 open files.
            connections: const { NonZeroU16::new(768).unwrap() },
            threads: const { NonZeroU8::new(4).unwrap() },
            read_timeout: Timeout(Duration::from_secs(10)),
        }
    }
}

impl ServerSettings {
    pub fn read_timeout(&self) -> Duration {
        self.read_timeout.0
    }

    /// In lower case, and without ports.
    pub fn host_names(&self) -> Vec<String> {
        let public = self.url.clone().and_then(|url| HostName::try_from(url).ok());
        self.hosts.iter().cloned().chain(public).map(|HostName(name)| name).collect()
    }
}

impl Engine {
    pub fn server_settings(&self) -> Result<ServerSettings> {
        Ok(self.config()?.server.clone())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct HostName(String);

impl TryFrom<String> for HostName {
    type Error = &'static str;

    fn try_from(given: String) -> Result<Self, Self::Error> {
        let uri = given.trim().to_ascii_lowercase().parse::<Uri>().ok();
        let name = uri.as_ref().and_then(Uri::host).filter(|name| !name.contains('*'));
        let name = name.ok_or("expected one whole host name, such as \"driveby.example.com\"")?;
        Ok(Self(name.trim_end_matches('.').into()))
    }
}

fn some_url<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let given = String::deserialize(from)?;
    let url = given.trim().trim_end_matches('/');
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    // It is published in the OpenAPI document, so it must hold no password.
    match url.parse().is_ok_and(is_web) && !url.contains('@') {
        true => Ok(Some(url.into())),
        false => Err(D::Error::custom("expected a URL such as \"https://driveby.example.com\"")),
    }
}
