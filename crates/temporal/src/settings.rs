//! Where Temporal is, and how to get in.

use std::sync::Arc;
use std::time::Duration;

use temporalio_client::errors::ClientConnectError;
use temporalio_client::{
    Client, ClientOptions, ClientTlsOptions, ConnectionOptions, TlsOptions, Url,
};

use crate::Trouble;

/// What one call may take, connecting included.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Asked at every new connection, and by a worker now and then, since keys expire. It may block.
pub type ApiKey = Arc<dyn Fn() -> Result<String, String> + Send + Sync>;

#[derive(Clone)]
pub struct Settings {
    /// `HOST:PORT`
    pub address: String,
    pub namespace: String,
    pub task_queue: String,
    pub tls: Option<Tls>,
    pub api_key: Option<ApiKey>,
}

/// In PEM.
#[derive(Clone, Default)]
pub struct Tls {
    /// In place of those that the system trusts.
    pub authority: Option<Vec<u8>>,
    pub server_name: Option<String>,
    pub certificate_and_key: Option<(Vec<u8>, Vec<u8>)>,
}

impl Settings {
    pub(crate) async fn connect(&self) -> Result<Client, Trouble> {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let url = Url::parse(&format!("{scheme}://{}", self.address))
            .map_err(|cause| Trouble::Refused(format!("the address is not HOST:PORT: {cause}")))?;
        let options = ConnectionOptions::new(url)
            .maybe_tls_options(self.tls.clone().map(Tls::into_options))
            .maybe_api_key(self.fresh_api_key().await?)
            .connect_timeout(PATIENCE)
            .build();
        let client = ClientOptions::new(self.namespace.clone()).build();
        in_time(async {
            Client::connect(options, client).await.map_err(|cause| match cause {
                ClientConnectError::SystemInfoCallError(status) => status.into(),
                ClientConnectError::TonicTransportError(cause) => Trouble::outage(&cause),
                ClientConnectError::DnsResolutionError { .. } => Trouble::outage(&cause),
                _ => Trouble::Refused(cause.to_string()),
            })
        })
        .await
    }

    pub(crate) async fn fresh_api_key(&self) -> Result<Option<String>, Trouble> {
        let Some(ask) = self.api_key.clone() else { return Ok(None) };
        let asked = tokio::task::spawn_blocking(move || ask()).await;
        asked.map_err(|cause| Trouble::outage(&cause))?.map(Some).map_err(Trouble::Refused)
    }
}

impl Tls {
    fn into_options(self) -> TlsOptions {
        let own = self.certificate_and_key.map(|(certificate, key)| {
            ClientTlsOptions::builder().client_cert(certificate).client_private_key(key).build()
        });
        TlsOptions::builder()
            .maybe_server_root_ca_cert(self.authority)
            .maybe_domain(self.server_name)
            .maybe_client_tls_options(own)
            .build()
    }
}

pub(crate) async fn in_time<T>(
    call: impl Future<Output = Result<T, Trouble>>,
) -> Result<T, Trouble> {
    let late = |_| Trouble::Outage(format!("no answer in {} seconds", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, call).await.map_err(late)?
}
