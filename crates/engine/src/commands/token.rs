//! `driveby token`.

use std::collections::BTreeSet;

use driveby_core::{Actor, EventKind, Grant, TokenName, TokenRole, is_within};
use driveby_store::IssuedToken;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::enrolment::identity_of;
use crate::ledger::event;
use crate::time::rfc3339;
use crate::tokens::{TokenDigest, new_secret};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// A misspelt `repos` must not make a token for every repository.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateToken {
    pub name: TokenName,
    pub role: TokenRole,
    /// Each is `HOST/OWNER/NAME` or `HOST/OWNER/*`. With none, it is for every repository.
    #[serde(default)]
    pub repos: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    /// The secret. It is never shown again.
    pub token: String,
    #[serde(flatten)]
    pub view: TokenView,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TokenView {
    #[serde(flatten)]
    pub grant: Grant,
    pub created_at: String,
    pub created_by: Actor,
}

impl From<IssuedToken> for TokenView {
    fn from(IssuedToken { grant, created_at, created_by, .. }: IssuedToken) -> Self {
        Self { grant, created_at: rfc3339(created_at), created_by }
    }
}

impl Command for CreateToken {
    type Response = CreatedToken;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<CreatedToken> {
        must_manage_tokens(caller)?;
        let Self { name, role, repos } = self;
        let known = Vec::from_iter(engine.store()?.repos()?.iter().map(|it| it.identity.clone()));
        let mut repos = repos.iter().map(|it| scope(it, &known)).collect::<Result<Vec<_>>>()?;
        repos.sort();
        repos.dedup();
        let reach = if repos.is_empty() { "every repository".into() } else { repos.join(", ") };
        let issued = event(&caller.actor, EventKind::Issued, format!("{role} for {reach}"));
        let secret = new_secret()?;
        let token = IssuedToken {
            grant: Grant { name: name.clone(), role, repos },
            digest: TokenDigest::of(&secret).0,
            created_at: issued.at,
            created_by: caller.actor.clone(),
        };
        engine.store()?.write(|store| {
            if store.issued_token(&name)?.is_some() {
                let hint = format!("choose another name, or run `driveby token revoke {name}`");
                let message = format!("there is already a token named `{name}`");
                return Err(Error::new(Code::WrongState, message, hint));
            }
            Ok(store.issue_token(&token, &issued)?)
        })?;
        Ok(CreatedToken { token: secret, view: token.into() })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListTokens;

impl Command for ListTokens {
    type Response = Vec<TokenView>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<TokenView>> {
        must_manage_tokens(caller)?;
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        Ok(store.issued_tokens()?.into_iter().map(Into::into).collect())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevokeToken {
    pub name: TokenName,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevokedToken {
    pub revoked: TokenName,
}

impl Command for RevokeToken {
    type Response = RevokedToken;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RevokedToken> {
        must_manage_tokens(caller)?;
        let Self { name } = self;
        let unknown = || {
            let message = format!("there is no token named `{name}`");
            Error::new(Code::NotFound, message, "`driveby token list` shows them")
        };
        engine.existing_store()?.ok_or_else(unknown)?.write(|store| -> Result<()> {
            store.issued_token(&name)?.ok_or_else(unknown)?;
            Ok(store.revoke_token(&name, &event(&caller.actor, EventKind::Revoked, ""))?)
        })?;
        Ok(RevokedToken { revoked: name })
    }
}

/// Limits are charged to tokens, so even a narrower token would widen its maker's rights.
fn must_manage_tokens(caller: &Caller) -> Result<()> {
    caller.must_rule_over_all("token")
}

/// A scope as identities are written. One with no host gets that of the known repositories in it.
fn scope(given: &str, known: &[String]) -> Result<String> {
    let bad = |why: &str| {
        let hint = "give HOST/OWNER/NAME, HOST/OWNER/* or the repository's URL";
        Error::new(Code::Usage, format!("`{given}` {why}"), hint)
    };
    let scope = identity_of(given);
    let fixed = scope.strip_suffix("/*").unwrap_or(&scope);
    let is_plain = !fixed.contains(|it: char| it.is_control() || "*,".contains(it));
    let Some((first, rest)) = scope.split_once('/').filter(|_| is_plain && !fixed.is_empty())
    else {
        return Err(bad("names neither one repository nor all of one owner's"));
    };
    if first.contains('.') || rest.contains('/') || known.iter().any(|it| is_within(it, &scope)) {
        return Ok(scope);
    }
    let within = known.iter().filter_map(|it| it.split_once('/'));
    let hosts = within.filter_map(|(host, path)| is_within(path, &scope).then_some(host));
    match Vec::from_iter(hosts.collect::<BTreeSet<_>>())[..] {
        [host] => Ok(format!("{host}/{scope}")),
        _ => Err(bad("does not say on which host")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_may_be_typed_in_any_form_that_says_which_repositories() {
        let known = ["a.example/acme/app", "a.example/both/x", "b.example/both/y"].map(Into::into);
        for (given, meant) in [
            (" A.example/Acme/App.git/ ", "a.example/acme/app"),
            ("https://me:pw@c.example:3000/acme/*", "c.example/acme/*"),
            ("git@c.example:acme/app.git", "c.example/acme/app"),
            ("gitea:3000/acme/app", "gitea/acme/app"),
            ("c.example/*", "c.example/*"),
            ("Acme/*", "a.example/acme/*"),
            ("/srv/App/.git", "/srv/App/.git"),
        ] {
            assert_eq!(scope(given, &known).as_deref(), Ok(meant));
        }
        for given in ["", "*", "/*", "app", "both/*", "new/*", "a.example/ac*", "a.b/c/d,a.b/c/e"] {
            assert!(scope(given, &known).is_err(), "{given}");
        }
    }
}
