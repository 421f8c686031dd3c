//! `driveby repos`.

use driveby_core::{Address, EventKind, State, is_within};
use driveby_store::Removal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordinator::dequeue_all;
use crate::enrolment::{follow, identity_of, unfollow};
use crate::ledger::{event, now};
use crate::{Caller, Code, Command, Engine, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListRepos;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepoView {
    /// `HOST/OWNER/NAME`, as config.toml and tokens know it.
    pub repo: String,
    /// `None` until it is connected.
    pub forge: Option<Address>,
    /// The followed installation that it belongs to, as `HOST/OWNER/*`.
    pub installation: Option<String>,
    pub lands: bool,
    /// Findings that are new, queued or being worked on.
    pub waiting: u32,
    pub held: u32,
    pub proposed: u32,
    /// Charged in the past 24 hours.
    pub tokens: u64,
    pub tokens_per_day: u64,
}

impl Command for ListRepos {
    type Response = Vec<RepoView>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<RepoView>> {
        let Some(store) = engine.existing_store()? else { return Ok(Vec::new()) };
        let (operator, installations) = (engine.config()?, store.installations()?);
        let (counts, charged) = (store.all_counts()?, store.tokens_by_repo(now().a_day_before())?);
        let mut views = Vec::new();
        for repo in store.enrolled_repos()?.into_iter().filter(|repo| caller.may_see(repo)) {
            let count = |states: &[State]| {
                let own = counts.iter().filter(|it| it.0 == repo.id && states.contains(&it.1));
                own.map(|(.., count)| count).sum()
            };
            let mut scopes = installations.iter().map(|it| &it.scope);
            views.push(RepoView {
                installation: scopes.find(|scope| is_within(&repo.identity, scope)).cloned(),
                lands: operator.repos.of(&repo.identity).land,
                waiting: count(&[State::New, State::Queued, State::Working]),
                held: count(&[State::Held]),
                proposed: count(&[State::Proposed]),
                tokens: charged.get(&repo.id).copied().unwrap_or_default(),
                tokens_per_day: operator.budget_of(&repo.identity).repo_per_day,
                forge: repo.record.forge.map(|connection| connection.address),
                repo: repo.record.identity,
            });
        }
        views.sort_by(|a, b| a.repo.cmp(&b.repo));
        Ok(views)
    }
}

/// Enrols what an account has given the GitHub App, now and from now on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FollowInstallation {
    /// The account's page, such as `https://github.com/acme`.
    pub url: String,
}

impl Command for FollowInstallation {
    type Response = Vec<RepoView>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Vec<RepoView>> {
        caller.must_be_a_person("repos add")?;
        caller.must_rule_over_all("repos add --installation")?;
        let scope = follow(engine, caller, &self.url)?;
        engine.ring(None);
        let mut repos = ListRepos.execute(engine, caller)?;
        repos.retain(|it| it.installation.as_ref() == Some(&scope));
        Ok(repos)
    }
}

/// Its findings and pull requests stay as they are.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemoveRepo {
    /// A URL, `HOST/OWNER/NAME`, or an installation's `HOST/OWNER/*`.
    pub repo: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemovedRepos {
    pub removed: Vec<String>,
}

impl Command for RemoveRepo {
    type Response = RemovedRepos;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RemovedRepos> {
        caller.must_be_a_person("repos remove")?;
        let (store, scope) = (engine.store()?, identity_of(&self.repo));
        let unknown = || {
            let message = format!("{scope} is no connected repository or followed installation");
            Error::new(Code::NotFound, message, "`driveby repos` lists them")
        };
        let mut repos = store.enrolled_repos()?;
        repos.retain(|it| {
            it.forge.is_some() && is_within(&it.identity, &scope) && caller.may_see(it)
        });
        if scope.ends_with("/*") {
            caller.must_rule_over_all("repos remove")?;
            unfollow(engine, &caller.actor, &scope)?.then_some(()).ok_or_else(unknown)?;
        } else {
            let repo = repos.first().ok_or_else(unknown)?;
            let removed = event(&caller.actor, EventKind::Disconnected, "");
            store.write(|store| store.save_removal(repo.id, Some(Removal::ByHand), &removed))?;
        }
        let _lock = engine.lock_writes()?;
        for repo in &repos {
            // It may be removed just because its forge is gone.
            if let Err(fault) = dequeue_all(engine, repo) {
                engine.notice(&format!("a pull request may still be in a merge queue: {fault}"));
            }
        }
        Ok(RemovedRepos { removed: repos.into_iter().map(|repo| repo.record.identity).collect() })
    }
}
