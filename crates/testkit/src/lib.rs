//! For tests only: a scripted model, a failing proxy, and real servers on loopback ports.

mod chaos;
mod formats;
mod gitea;
mod keeper;
pub mod loopback;
mod model;
mod postgres;
mod temporal;
mod variants;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use chaos::{ChaosProxy, Exchange, Fault};
pub use formats::{Backup, FORMAT_1};
pub use gitea::{Gitea, GiteaRepo, Who};
pub use model::{Api, Latch, Reply, Request, ScriptedModel, Usage};
pub use postgres::Postgres;
pub use temporal::Temporal;
pub use variants::Variants;

/// One test's panic does not fail the others that share the value.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
