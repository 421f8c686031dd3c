//! A real `driveby serve`, and its clients.

mod server;
mod store;

pub(crate) use server::{Answer, Server};
