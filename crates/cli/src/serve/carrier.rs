//! Temporal, as the coordinator's carrier of attempts.

use std::sync::Arc;

use driveby_engine::{Carrier, Engine, Error};

/// `None` if attempts run in this process. It connects to nothing yet.
pub(crate) fn configured(engine: &Engine) -> Result<Option<Arc<dyn Carrier>>, Error> {
    engine.temporal()?.map(crate::temporal::carrier).transpose()
}
