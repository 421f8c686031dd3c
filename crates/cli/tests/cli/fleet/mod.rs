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
mod gossip;
mod mcp;
mod ops;
mod repos;
mod server;
mod store;
mod tokens;
#[cfg(feature = "temporal")]
mod trial;
mod webhooks;
#[cfg(not(feature = "temporal"))]
mod without_temporal;
#[cfg(feature = "temporal")]
mod work;
#[cfg(feature = "temporal")]
mod work_process;

pub(crate) use server::{Answer, Server};
