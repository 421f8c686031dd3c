//! A webhook only hastens a poll. Nothing that it says is stored or believed, so one that is lost,
//! repeated or replayed does no harm.

mod signature;

use std::collections::BTreeMap;

use driveby_forge::Secret;
use serde::Deserialize;
use serde_json::Value;

use crate::{Bell, Code, Engine, Error, Result};

/// No forge allows a longer path.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Sender {
    Github,
    /// And Forgejo.
    Gitea,
    Gitlab,
    Linear,
}

impl Sender {
    pub const ALL: [Self; 4] = [Self::Github, Self::Gitea, Self::Gitlab, Self::Linear];

    pub fn name(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitea => "gitea",
            Self::Gitlab => "gitlab",
            Self::Linear => "linear",
        }
    }
}

impl TryFrom<String> for Sender {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let named = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
        named.ok_or("expected github, gitea, gitlab or linear")
    }
}

/// A request as it came.
pub struct Delivery<'a> {
    /// Gives a header's value, for its name in lower case.
    pub header: &'a dyn Fn(&str) -> Option<&'a str>,
    pub body: &'a [u8],
}

pub struct Webhooks {
    secrets: BTreeMap<Sender, Secret>,
    /// The identities of the repositories whose issues are there.
    on_linear: Vec<String>,
}

impl Webhooks {
    pub fn configured(engine: &Engine) -> Result<Self> {
        let (config, mut secrets) = (engine.config()?, BTreeMap::new());
        for sender in Sender::ALL {
            secrets.extend(config.webhooks.secret(sender)?.map(|secret| (sender, secret)));
        }
        Ok(Self { secrets, on_linear: config.repos.on_linear().map(Into::into).collect() })
    }

    /// Rings for the repository that a delivery names, if it is signed.
    pub fn hear(&self, sender: Sender, delivery: &Delivery<'_>, bell: &Bell) -> Result<()> {
        let Some(secret) = self.secrets.get(&sender) else {
            let message = format!("this server takes no webhooks from {}", sender.name());
            let hint = "start it with the webhook's secret in DRIVEBY_WEBHOOK_SECRET";
            return Err(Error::new(Code::NotFound, message, hint));
        };
        if !signature::holds(sender, secret.expose(), delivery) {
            let hint = "give the webhook the same secret as the server has";
            return Err(Error::new(Code::Unauthenticated, "the signature does not hold", hint));
        }
        match sender {
            Sender::Linear => self.on_linear.iter().for_each(|repo| bell.mention(repo)),
            _ => repository_in(delivery.body).iter().for_each(|name| bell.mention(name)),
        }
        Ok(())
    }
}

/// Its path on its forge. Some events, such as an organisation's, name none.
fn repository_in(body: &[u8]) -> Option<String> {
    let payload: Value = serde_json::from_slice(&json_in(body)).ok()?;
    let places = ["/repository/full_name", "/project/path_with_namespace"];
    let name = places.into_iter().find_map(|place| payload.pointer(place)?.as_str())?;
    (name.len() <= LONGEST_NAME).then(|| name.into())
}

/// GitHub and Gitea may send it as a form's one field.
fn json_in(body: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    let Some(field) = body.strip_prefix(b"payload=") else { return body.into() };
    let spaced: Vec<u8> = field.iter().map(|&it| if it == b'+' { b' ' } else { it }).collect();
    percent_encoding::percent_decode(&spaced).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repository_is_found_in_each_forges_payload() {
        for (body, name) in [
            (r#"{"repository": {"full_name": "a/b"}}"#, Some("a/b")),
            (r#"{"repository": {}, "project": {"path_with_namespace": "a/b/c"}}"#, Some("a/b/c")),
            ("payload=%7B%22repository%22%3A+%7B%22full_name%22%3A%22a%2Fb%22%7D%7D", Some("a/b")),
            (r#"{"repository": {"full_name": 7}}"#, None),
            (r#"{"zen": "none"}"#, None),
            ("", None),
        ] {
            assert_eq!(repository_in(body.as_bytes()).as_deref(), name, "{body}");
        }
    }
}
