//! The HTTP client under every adapter.
//!
//! A `path` is relative to the API's address, or is a whole URL on the same origin.

mod auth;
mod cache;
mod client;
mod download;
mod pace;
mod pages;
mod rate_limit;
mod reply;
#[cfg(test)]
mod tests;
mod text;
mod url;

pub(crate) use auth::{Authoriser, token_authoriser};
pub(crate) use client::{Client, Dialect};
pub(crate) use download::Uploads;
pub(crate) use pages::sort_once_each;
pub(crate) use rate_limit::is_limited_by_linear;
pub(crate) use reply::Reply;
pub(crate) use text::{Text, Time, fit_body, fit_line, rfc3339};
pub(crate) use ureq::http::Method;
pub(crate) use url::{Origin, escape, escape_path};
