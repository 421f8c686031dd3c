//! A real `driveby serve`, and its clients.

mod access;
mod api;
#[cfg(feature = "temporal")]
mod attempts;
#[cfg(feature = "temporal")]
mod chaos;
mod clients;
mod conformance;
#[cfg(feature = "temporal")]
mod errands;
mod format;
mod mcp;
mod ops;
mod gossip;
mod repos;
mod server;
mod store;
#[cfg(feature = "temporal")]
mod trial;
mod webhooks;
mod tokens;
#[cfg(not(feature = "temporal"))]
mod without_temporal;
#[cfg(feature = "temporal")]
mod work;
#[cfg(feature = "temporal")]
mod work_process;

pub(crate) use server::{Answer, Server};
