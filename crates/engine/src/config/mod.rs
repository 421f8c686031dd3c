//! The operator's `config.toml` and a repository's `.driveby.toml`.

mod agents;
mod clusters;
mod drill;
mod environment;
mod forges;
#[cfg(test)]
mod keys;
mod limits;
mod linear;
mod operator;
mod parse;
mod patrols;
mod repo;
mod repos;
mod retention;
mod server;
mod store;
mod style;
mod temporal;
mod timing;
mod values;
mod watch;
mod webhooks;
mod workers;
mod workstreams;

pub(crate) use agents::table_name;
pub(crate) use clusters::ModelChoice;
pub(crate) use environment::variable;
pub(crate) use operator::OperatorConfig;
pub(crate) use parse::pasted_character;
pub(crate) use patrols::{Pace, Patrol, ReportCommand, ReportFiles};
pub(crate) use repo::{REPO_CONFIG, RepoConfig};
pub(crate) use retention::Retention;
pub use server::ServerSettings;
pub(crate) use style::{Placeholder, StyleTable, Template};
pub use temporal::{TemporalConfig, TemporalKey, TemporalTls};
pub(crate) use values::{Delay, Timeout, with_home_expanded};
pub(crate) use watch::{Plugin, WatchTable, load_context};
pub(crate) use workers::WorkersTable;
