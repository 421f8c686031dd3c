//! What a broker is given, and what it reports.

use std::fmt;

use driveby_core::Tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Anthropic,
    OpenAi,
}

/// A model provider, or a gateway in front of one.
#[derive(Clone, PartialEq, Eq)]
pub struct Upstream {
    pub protocol: Protocol,
    /// As the provider's own libraries take it. A final `/v1` may be left out where it would be
    /// the whole path, and for [`Protocol::Anthropic`] anywhere.
    pub base_url: String,
    /// Added to every call, and treated as secrets.
    pub headers: Vec<(String, String)>,
    pub credential: Credential,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    Key(String),
    /// Run on the host by `sh -c`, and prints the key. Its answer is kept until a call gets a 401.
    Command(String),
    None,
}

impl fmt::Debug for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A URL can hold a secret too.
        f.debug_struct("Upstream")
            .field("protocol", &self.protocol)
            .field("credential", &self.credential)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Key(_) => "Key(..)",
            Self::Command(_) => "Command(..)",
            Self::None => "None",
        })
    }
}

/// The most that all the jobs of one broker may spend together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Replaces the model of every request. With `None`, the first request's model does.
    pub model: Option<String>,
    pub tokens: u64,
    pub calls: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// A call that is under way, was cut off or reported no usage counts at its worst case.
    pub tokens: Tokens,
    pub calls: u32,
    /// The model that answered last.
    pub model: Option<String>,
    pub stopped: Option<Stop>,
}

/// Why a broker forwards nothing more.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the token budget is spent")]
    OutOfTokens,
    #[error("the budget of model calls is spent")]
    OutOfCalls,
    /// The text holds no credential.
    #[error("the model is unavailable: {0}")]
    Outage(String),
}
