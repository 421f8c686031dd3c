//! A PostgreSQL URL. Its password is never shown, not even when the URL cannot be read.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::config::{Host, SslMode};

use crate::StoreError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct DatabaseUrl {
    pub(crate) config: postgres::Config,
    /// `None` trusts what the system does.
    pub(crate) root_certificate: Option<PathBuf>,
    shown: String,
}

impl DatabaseUrl {
    pub(crate) fn connect_timeout(&self) -> Duration {
        self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT)
    }
}

impl FromStr for DatabaseUrl {
    type Err = StoreError;

    fn from_str(url: &str) -> Result<Self, StoreError> {
        let bad = |why: &str| StoreError::BadUrl(why.into());
        let url = url.trim_start_matches('\u{feff}').trim();
        let is_ours = |it: &str| ["postgres", "postgresql"].contains(&&*it.to_lowercase());
        let (_, rest) = (url.split_once("://").filter(|(scheme, _)| is_ours(scheme)))
            .ok_or_else(|| bad("it must begin with postgres://"))?;
        let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        // Otherwise a piece of the password could be taken for the host, and shown.
        if login.contains(['@', '/', '?']) {
            return Err(bad(
                "in a user, password or option, write @ as %40, / as %2F and ? as %3F",
            ));
        }
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        let (mut mode, mut root_certificate, mut others) = (None, None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            match &*key.to_lowercase() {
                "sslmode" => mode = Some(ssl_mode(value).ok_or_else(|| bad(SSL_MODES))?),
                "sslrootcert" => {
                    mode = mode.or(Some(SslMode::Require));
                    let file = percent_decode_str(value).decode_utf8_lossy();
                    root_certificate = (file != "system").then(|| PathBuf::from(&*file));
                }
                key => others.push(format!("{key}={value}")),
            }
        }
        let at = if login.is_empty() { "" } else { "@" };
        let plain = format!("postgres://{login}{at}{place}?{}", others.join("&"));
        let mut config: postgres::Config = plain.parse().map_err(|error| {
            // An option that it does not know may be the tail of a password.
            match others.iter().any(|option| option.starts_with("password=")) {
                true => bad("its port or an option is not valid; write & in a password as %26"),
                false => bad(&crate::error::with_cause(&error)),
            }
        })?;
        if config.get_hosts().is_empty() {
            return Err(bad("it names no host"));
        }
        let unset = if is_on_this_machine(&config) { SslMode::Disable } else { SslMode::Require };
        config.ssl_mode(mode.unwrap_or(unset));
        let user = login.split(':').next().unwrap_or_default();
        Ok(Self { config, root_certificate, shown: format!("postgres://{user}{at}{place}") })
    }
}

const SSL_MODES: &str = "sslmode must be disable, prefer, require, verify-ca or verify-full";

/// Wherever there is TLS, the certificate and its name are both verified.
fn ssl_mode(name: &str) -> Option<SslMode> {
    match &*name.to_lowercase() {
        "disable" => Some(SslMode::Disable),
        "prefer" => Some(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Some(SslMode::Require),
        _ => None,
    }
}

fn is_on_this_machine(config: &postgres::Config) -> bool {
    let is_here = |host: &Host| match host {
        Host::Unix(_) => true,
        Host::Tcp(name) => driveby_core::is_loopback(&name.to_ascii_lowercase()),
    };
    config.get_hosts().iter().all(is_here) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// Without its password and options.
impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_of_a_password_is_shown_however_it_is_written() {
        let passwords = ["sesame", "open@sesame", "open/sesame", "open?sesame", "open&sesame=1"];
        let shapes = [
            "postgres://me:PW@db.example/app",
            "postgres://me:PW@db.example:port/app",
            "postgres://db.example:5432/app?password=PW",
            "postgres://me@db.example/app?PASSWORD=PW&sslmode=require",
            "mysql://me:PW@db.example/app",
            "host=db.example password=PW",
        ];
        for url in shapes.iter().flat_map(|shape| passwords.map(|it| shape.replace("PW", it))) {
            let said = match url.parse::<DatabaseUrl>() {
                Ok(parsed) => format!("{parsed} {parsed:?}"),
                Err(error) => format!("{error} {error:?}"),
            };
            assert!(!said.contains("open") && !said.contains("sesame"), "{url}: {said}");
        }
    }

    #[test]
    fn another_machine_needs_tls_unless_the_url_says_otherwise() {
        let mode = |url: &str| url.parse::<DatabaseUrl>().unwrap().config.get_ssl_mode();
        assert_eq!(mode("postgres://me@db.example/app"), SslMode::Require);
        assert_eq!(mode("postgres://me@localhost,db.example/app"), SslMode::Require);
        assert_eq!(mode("postgres://me@localhost/app?sslrootcert=system"), SslMode::Require);
        assert_eq!(mode("\u{feff}PostgreSQL://db.example/a?SSLMode=Disable\r\n"), SslMode::Disable);
        assert_eq!(mode("postgres://me@[::1]:5432/app"), SslMode::Disable);
        assert_eq!(mode("postgres:///app?host=/run/postgresql"), SslMode::Disable);
    }
}
