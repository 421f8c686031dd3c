//! Connecting to PostgreSQL: TLS, time-outs, and the settings that the store relies on.

use std::error::Error as _;
use std::io;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use driveby_core::Pem;
use postgres::config::{SslMode, TargetSessionAttrs};
use postgres::{Client, NoTls};
use rustls::pki_types::CertificateDer;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::with_cause;
use crate::{DatabaseUrl, StoreError};

/// The server drops a dead peer, and so its locks, after 30 s. The client gives up after 20 s, so
/// that it knows first. Nor may a frozen process hold up the other writers for ever.
const SETTINGS: &str = "
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000;
    SET idle_in_transaction_session_timeout = '5min';
    SET lock_timeout = '60s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";
const PROBE_EVERY: Duration = Duration::from_secs(5);
const GIVE_UP_AFTER: Duration = Duration::from_secs(20);

/// With the number of the schema that holds the store.
pub(crate) fn connect(url: &DatabaseUrl) -> Result<(Client, u32), StoreError> {
    let hosts = u32::try_from(url.config.get_hosts().len()).unwrap_or(1);
    let patience = url.connect_timeout().saturating_mul(hosts);
    // The client's own time-out ends with the TCP handshake, after which a server may stay silent.
    let ((sender, connected), url) = (mpsc::channel(), url.clone());
    std::thread::Builder::new().spawn(move || drop(sender.send(connect_and_wait(&url))))?;
    connected.recv_timeout(patience).unwrap_or_else(|_| {
        Err(StoreError::Unavailable(format!("no answer in {} s", patience.as_secs())))
    })
}

fn connect_and_wait(url: &DatabaseUrl) -> Result<(Client, u32), StoreError> {
    let mut config = url.config.clone();
    config.connect_timeout(url.connect_timeout()).tcp_user_timeout(GIVE_UP_AFTER);
    config.keepalives(true).keepalives_idle(PROBE_EVERY).keepalives_interval(PROBE_EVERY);
    // A replica has advisory locks of its own, which would make a second leader.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    if config.get_application_name().is_none() {
        config.application_name("driveby");
    }
    let connected = match config.get_ssl_mode() {
        SslMode::Disable => config.connect(NoTls),
        _ => config.connect(tls(url)?),
    };
    let mut client = connected.map_err(refusal)?;
    client.batch_execute(SETTINGS).map_err(refusal)?;
    let sql = "SELECT current_setting('server_encoding'),
                      (SELECT oid FROM pg_namespace WHERE nspname = current_schema())";
    let row = client.query_typed_one(sql, &[]).map_err(refusal)?;
    match (row.try_get(0).map_err(refusal)?, row.try_get(1).map_err(refusal)?) {
        ("UTF8", Some(schema)) => Ok((client, schema)),
        ("UTF8", None) => Err(StoreError::Unusable("no schema in its search path exists".into())),
        (other, _) => Err(StoreError::Unusable(format!("its encoding is {other}, not UTF8"))),
    }
}

fn tls(url: &DatabaseUrl) -> Result<MakeRustlsConnect, StoreError> {
    let certificates = match &url.root_certificate {
        None => rustls_native_certs::load_native_certs().certs,
        Some(file) => certificates_in(file)?,
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if let Some(file) = url.root_certificate.as_ref().filter(|_| roots.is_empty()) {
        return Err(StoreError::Unusable(format!("{} holds no certificate", file.display())));
    }
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but is far quicker to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| StoreError::Unusable(cause.to_string()))?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

fn certificates_in(file: &Path) -> Result<Vec<CertificateDer<'static>>, StoreError> {
    let unusable = |why: String| StoreError::Unusable(format!("{} {why}", file.display()));
    let bytes = std::fs::read(file).map_err(|it| unusable(format!("cannot be read: {it}")))?;
    let all = Pem::certificates(&bytes).map_err(|why| unusable(why.to_string()))?;
    Ok(all.into_iter().map(|it| it.der.into()).collect())
}

fn refusal(error: postgres::Error) -> StoreError {
    let may_pass = match error.code() {
        // The classes of a broken connection, of too many, and of starting up or shutting down.
        Some(state) => ["08", "53", "57"].iter().any(|class| state.code().starts_with(class)),
        None => {
            let cause = error.source().and_then(|it| it.downcast_ref::<io::Error>());
            // That is the kind of a certificate that does not verify.
            error.is_closed() || cause.is_some_and(|it| it.kind() != io::ErrorKind::InvalidData)
        }
    };
    (if may_pass { StoreError::Unavailable } else { StoreError::Unusable })(with_cause(&error))
}
