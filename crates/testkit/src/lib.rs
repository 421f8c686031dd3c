//! Servers on loopback ports, for tests only: forges, a failing proxy and a scripted model.
//!
//! The model speaks the Messages, Responses and Chat Completions protocols, streamed or not, well
//! enough for the real Claude Code and Codex.

mod anthropic;
mod chaos;
mod formats;
mod gitea;
mod openai;
mod postgres;
mod script;
mod server;
mod temporal;

pub use chaos::{ChaosProxy, Exchange, Fault};
pub use formats::{Backup, FORMAT_1};
pub use gitea::{Gitea, GiteaRepo, Who};
pub use postgres::Postgres;
pub use script::{Api, Latch, Reply, Request, Usage};
pub use server::ScriptedModel;
pub use temporal::Temporal;
