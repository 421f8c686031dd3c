//! A job's only way to a model.

mod terms;

pub use terms::{Account, Allowance, Credential, Protocol, Stop, Upstream};

#[derive(Debug)]
pub struct Broker(Upstream);

impl Broker {
    pub fn new(upstream: Upstream, _allowance: Allowance) -> Self {
        Self(upstream)
    }

    pub fn account(&self) -> Account {
        Account::default()
    }

    pub fn scrub(&self, text: &str) -> String {
        match &self.0.credential {
            Credential::Key(key) => text.replace(key, "[redacted]"),
            _ => text.into(),
        }
    }
}
