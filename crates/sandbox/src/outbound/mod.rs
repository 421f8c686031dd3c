//! The HTTP client for every connection that driveby itself makes.

mod no_proxy;
mod public_web;
pub(crate) mod rules;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use driveby_core::Pem;
pub(crate) use no_proxy::is_exempt;
pub use public_web::{NoVisit, PublicWeb};
use rustls::crypto::CryptoProvider;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) const CA_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/// None of these shows a URL, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClientError {
    #[error("the server's URL must start with https:// or http:// and name a host")]
    InvalidUrl,
    #[error("{0} does not name an http:// or https:// proxy")]
    InvalidProxy(&'static str),
    #[error("no CA certificate was found: install ca-certificates, or set SSL_CERT_FILE")]
    NoRoots,
    #[error(
        "SSL_CERT_FILE names {file}, which {why}; name a PEM file of CA certificates, or unset it"
    )]
    InvalidRoots { file: String, why: String },
}

/// A client for the server at `url`, which gives up after `patience` without a byte from it.
///
/// It follows no redirect, and an error status is an ordinary response. It honours `HTTPS_PROXY`,
/// `HTTP_PROXY` and `NO_PROXY`, and trusts `SSL_CERT_FILE` and `SSL_CERT_DIR` besides the system.
pub fn http_client(url: &str, patience: Duration) -> Result<Agent, ClientError> {
    client_with(&|name| env::var(name).ok().filter(|value| !value.is_empty()), url, patience)
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

fn client_with(variable: Variables, url: &str, patience: Duration) -> Result<Agent, ClientError> {
    let url: Uri = url.parse().map_err(|_| ClientError::InvalidUrl)?;
    let (secure, host) = match (url.scheme_str(), url.host()) {
        (Some(scheme @ ("http" | "https")), Some(host)) => (scheme == "https", host),
        _ => return Err(ClientError::InvalidUrl),
    };
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    let port = url.port_u16().unwrap_or(if secure { 443 } else { 80 });
    let proxy = proxy_towards(variable, secure, &host, port)?;
    let uses_tls = secure || proxy.as_ref().is_some_and(|p| p.protocol() == ProxyProtocol::Https);
    let roots = if uses_tls { roots(variable)? } else { Vec::new() };
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots)))
        .unversioned_rustls_crypto_provider(cryptography())
        .build();
    let config = Agent::config_builder()
        .proxy(proxy)
        .tls_config(tls)
        .max_redirects(0)
        .http_status_as_error(false)
        // A failure on a reused connection would leave it unknown whether the request arrived.
        .max_idle_connections(0)
        .user_agent(concat!("driveby/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience));
    Ok(config.build().new_agent())
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but is far quicker to build")]
fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn proxy_towards(
    variable: Variables,
    secure: bool,
    host: &str,
    port: u16,
) -> Result<Option<Proxy>, ClientError> {
    let either_case = |name: &str| variable(&name.to_lowercase()).or_else(|| variable(name));
    // A proxy's loopback is not ours.
    let local = driveby_core::is_loopback(host);
    if local || is_exempt(&either_case("NO_PROXY").unwrap_or_default(), host, port) {
        return Ok(None);
    }
    let name = if secure { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let speaks_http =
        |p: &Proxy| matches!(p.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    either_case(name)
        .map(|url| Proxy::new(&url).ok().filter(speaks_http).ok_or(ClientError::InvalidProxy(name)))
        .transpose()
}

fn roots(variable: Variables) -> Result<Vec<Certificate<'static>>, ClientError> {
    let (file, directories) = (variable("SSL_CERT_FILE"), variable("SSL_CERT_DIR"));
    let mut found = Vec::new();
    if file.is_none() && directories.is_none() {
        found = load_native_certs().certs;
    } else {
        // With either variable set, `load_native_certs` would leave the system's roots out.
        let system = CA_BUNDLES.iter().map(Path::new).find(|path| path.is_file());
        found.extend(load_certs_from_paths(system, None).certs);
        let mut named = Vec::new();
        if let Some(file) = file {
            let read = certificates_in(Path::new(&file));
            named = read.map_err(|why| ClientError::InvalidRoots { file, why })?;
        }
        // Such a directory holds other files too.
        for entries in directories.iter().flat_map(env::split_paths).flat_map(fs::read_dir) {
            let files = entries.flatten().map(|entry| entry.path()).filter(|it| it.is_file());
            named.extend(files.flat_map(|file| certificates_in(&file)).flatten());
        }
        found.extend(named.into_iter().map(|it| it.der.into()));
    }
    if found.is_empty() {
        return Err(ClientError::NoRoots);
    }
    Ok(found.iter().map(|der| Certificate::from_der(der).to_owned()).collect())
}

fn certificates_in(file: &Path) -> Result<Vec<Pem>, String> {
    let bytes = fs::read(file).map_err(|cause| format!("cannot be read ({cause})"))?;
    Pem::certificates(&bytes).map_err(|why| why.to_string())
}
