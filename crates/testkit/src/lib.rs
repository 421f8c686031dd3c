//! A model that follows a script, on a loopback port. For tests only.
//!
//! It speaks the Messages, Responses and Chat Completions protocols, streamed or not, well enough
//! for the real Claude Code and Codex.

mod anthropic;
mod openai;
mod script;
mod server;

pub use script::{Api, Latch, Reply, Request, Usage};
pub use server::ScriptedModel;
