//! One repository's forge and tracker. Every write to either goes through here.

use std::time::Duration;

use driveby_core::{Address, Finding, IssueKey, Login, PullNumber, Timestamp};
use driveby_forge::{
    Access, Account, Clients, Comment, Forge, ForgeError, LinearScope, Marker, Tracker,
    linear_tracker,
};

use crate::ledger::now;
use crate::{Engine, Error, Result};

/// A write whose reply was lost may still be on its way, so it is looked for again after this long.
const SETTLING_SECONDS: i64 = 5;

/// Where a comment goes.
#[derive(Clone, Copy)]
pub(crate) enum Thread<'a> {
    Issue(&'a IssueKey),
    Pull(PullNumber),
}

#[derive(Clone)]
pub(crate) struct Link<'a> {
    engine: &'a Engine,
    pub address: Address,
    /// Where its issues are, if not on its forge.
    pub linear: Option<LinearScope>,
    clients: Clients,
}

impl<'a> Link<'a> {
    /// Sends nothing yet.
    pub(crate) fn to(engine: &'a Engine, identity: &str, address: &Address) -> Result<Self> {
        let credential = engine.config()?.forges.of(identity).credential()?;
        let access = Access { credential, state_dir: engine.home.forge_state_dir() };
        let clients = Clients::of(address, &access)?;
        let link = Self { engine, address: address.clone(), linear: None, clients };
        match engine.config()?.repos.linear_scope(identity) {
            Some(scope) => link.on_linear(scope),
            None => Ok(link),
        }
    }

    /// For a team and a project that `Repos::mapped_from` gives to this repository. To its
    /// tracker, the repository's other issues are gone.
    pub(crate) fn narrowed(&self, team: Option<&str>, project: Option<&str>) -> Result<Self> {
        let Some(mut scope) = self.linear.clone() else { return Ok(self.clone()) };
        scope.team = scope.team.or(team.map(Into::into));
        scope.project = scope.project.or(project.map(Into::into));
        self.clone().on_linear(scope)
    }

    fn on_linear(mut self, scope: LinearScope) -> Result<Self> {
        let (table, state_dir) =
            (&self.engine.config()?.linear, self.engine.home.forge_state_dir());
        let access = Access { credential: table.credential()?, state_dir };
        self.clients.tracker = linear_tracker(table.url.as_deref(), scope.clone(), &access)?;
        Ok(Self { linear: Some(scope), ..self })
    }

    /// For reads. A write belongs inside [`Link::write`] or [`Link::once`].
    pub(crate) fn forge(&self) -> &dyn Forge {
        &*self.clients.forge
    }

    pub(crate) fn tracker(&self) -> &dyn Tracker {
        &*self.clients.tracker
    }

    /// Whether anyone at all may read its issues.
    pub(crate) fn has_a_public_tracker(&self) -> Result<bool> {
        Ok(self.linear.is_none() && self.forge().repository()?.is_public)
    }

    /// The first of their issues that is confidential now. What was read before it became so is
    /// still in the store, so this is asked before a finding's words go anywhere else.
    pub(crate) fn confidential_issue<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
    ) -> Result<Option<IssueKey>> {
        for issue in findings.into_iter().filter_map(|finding| finding.issue.as_ref()) {
            if self.tracker().is_confidential(&issue.key)? {
                return Ok(Some(issue.key.clone()));
            }
        }
        Ok(None)
    }

    /// A marker that no other repository has.
    pub(crate) fn marker<'p>(
        &self,
        kind: &'static str,
        parts: impl IntoIterator<Item = &'p str>,
    ) -> Marker {
        let project = self.address.project.to_lowercase();
        let parts: Vec<&str> = parts.into_iter().collect();
        Marker::new(kind, std::iter::once(project.as_str()).chain(parts))
    }

    /// For a write that does no harm if it is repeated. `what` completes "would …". It gives `None`
    /// if the write was held back, by a pause or a dry run; nothing may then be stored as done.
    pub(crate) fn write<T, E: Into<Error>>(
        &self,
        what: &str,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.engine.write_outside(&self.here(what), || make().map_err(Into::into))
    }

    /// Tells a dry run of a write that would have followed one that it held back.
    pub(crate) fn foresee(&self, what: &str) {
        self.engine.dry_run.holds_back(&self.here(what));
    }

    fn here(&self, what: &str) -> String {
        format!("{what} ({})", self.address.project)
    }

    /// For a write that must not be repeated: it is looked for first, and its intent is stored.
    pub(crate) fn once<T>(
        &self,
        marker: &Marker,
        what: &str,
        look: impl Fn() -> Result<Option<T>, ForgeError>,
        make: impl FnOnce() -> Result<T, ForgeError>,
    ) -> Result<Option<T>> {
        let store = self.engine.store()?;
        let note = |sent_at| store.write(|store| store.save_intent(marker.as_str(), sent_at));
        let sent_at = store.intent(marker.as_str())?;
        let mut found = look()?;
        if let (None, Some(Timestamp(sent_at))) = (&found, sent_at) {
            let left = (sent_at + SETTLING_SECONDS - now().0).clamp(0, SETTLING_SECONDS);
            std::thread::sleep(Duration::from_secs(left.unsigned_abs()));
            found = look()?;
        }
        if found.is_some() {
            sent_at.map_or(Ok(()), |_| note(None))?;
            return Ok(found);
        }
        self.write(what, || {
            note(Some(now()))?;
            let made = make();
            note(matches!(made, Err(ForgeError::Unavailable(_))).then(now))?;
            Ok::<_, Error>(made?)
        })
    }

    /// Comments, unless our own account has a comment with this marker there already.
    pub(crate) fn say_once(
        &self,
        thread: Thread<'_>,
        marker: &Marker,
        text: &str,
    ) -> Result<Option<Comment>> {
        let (forge, tracker, body) = (self.forge(), self.tracker(), marker.after(text));
        let look = || {
            let (me, comments) = match thread {
                Thread::Issue(key) => (tracker.me()?, tracker.comments(key)?),
                Thread::Pull(number) => (forge.me()?, forge.pull_comments(number)?),
            };
            let is_it = |it: &Comment| it.author.as_ref() == Some(&me) && marker.ends(&it.body);
            Ok(comments.into_iter().find(is_it))
        };
        let first_line = text.lines().next().unwrap_or_default();
        match thread {
            Thread::Issue(key) => {
                let what = format!("comment on issue {key}: {first_line}");
                self.once(marker, &what, look, || tracker.comment(key, &body))
            }
            Thread::Pull(number) => {
                let what = format!("comment on pull request {number}: {first_line}");
                self.once(marker, &what, look, || forge.comment_on_pull(number, &body))
            }
        }
    }
}

/// Whether driveby wrote this. The account alone does not say, since a person may share it.
pub(crate) fn is_ours(
    account: &dyn Account,
    author: Option<&Login>,
    body: &str,
) -> Result<bool, ForgeError> {
    Ok(Marker::any_ends(body) && author == Some(&account.me()?))
}

/// By the names that forges give to apps and access tokens.
pub(crate) fn is_a_bot(login: &Login) -> bool {
    let name = login.as_str();
    let is_a_token = match name.split('_').collect::<Vec<_>>()[..] {
        ["project" | "group", id, bot, ..] => id.parse::<u64>().is_ok() && bot.starts_with("bot"),
        _ => false,
    };
    is_a_token || name.ends_with("[bot]") || ["gitea-actions", "forgejo-actions"].contains(&name)
}
