//! What every request shares.

use std::sync::Arc;

use driveby_engine::{Bell, Caller, Engine, Error, ServerSettings};

use super::Refusal;
use super::auth::Tokens;
use super::engines::Engines;
use super::limits::Rates;
use super::metrics::Metrics;

#[derive(Clone)]
pub(crate) struct App {
    pub bell: Bell,
    pub metrics: Metrics,
    pub settings: Arc<ServerSettings>,
    pub(super) tokens: Arc<Tokens>,
    pub(super) rates: Arc<Rates>,
    engines: Engines,
}

impl App {
    pub(super) fn new(settings: ServerSettings, bell: Bell) -> Result<Self, Error> {
        Ok(Self {
            engines: Engines::start(settings.threads.get().into(), &bell)?,
            // On a thread of its own, so that slow commands never hold up authentication.
            tokens: Arc::new(Tokens::new(Engines::start(1, &bell)?)),
            rates: Arc::new(Rates::new(&settings)),
            settings: Arc::new(settings),
            metrics: Metrics::default(),
            bell,
        })
    }

    /// Runs `work` on a thread that may block.
    pub(crate) async fn with_engine<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.engines.run(work).await
    }

    /// Counts lines of gossip against the caller's token: all of them, or none.
    pub(crate) fn charge_lines(&self, caller: &Caller, lines: usize) -> Result<(), Refusal> {
        caller.grant().map_or(Ok(()), |grant| self.rates.charge_lines(&grant.name, lines))
    }
}
