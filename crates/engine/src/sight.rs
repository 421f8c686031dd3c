//! Which repository a caller is in, and which ones it may see. To a token, what is outside its
//! scope answers exactly as what does not exist.

use std::path::PathBuf;

use driveby_core::insight::Developer;
use driveby_core::{Actor, FindingId, RepoId, Repository, TokenRole};
use driveby_store::{Store, Stored};

use crate::ledger::{finding, no_such_finding};
use crate::project::{LocalClone, working_clone};
use crate::{Caller, Code, Engine, Error, Result};

const ON_A_CLIENT: &str = "client:";

/// Somebody in one repository.
pub(crate) struct Seat {
    pub identity: String,
    /// On a server it is always stored.
    pub repo: Option<Stored<Repository>>,
    pub developer: Developer,
    /// The git directory of their clone. For a client it is only a name, and is never opened.
    pub clone: PathBuf,
}

fn outside_any_repository() -> Error {
    let message = "this needs a repository, and the request names none";
    Error::new(Code::NotARepository, message, "run it inside one, or pass -C DIR")
}

pub(crate) fn not_enrolled(identity: &str) -> Error {
    let message = format!("{identity} is not enrolled on the server, or not for this token");
    let hint = "an operator enrols it with `driveby repos add URL`; `driveby doctor` shows what \
                the token covers";
    Error::new(Code::NotFound, message, hint)
}

impl Caller {
    pub(crate) fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// Whether it also sees what belongs to no repository.
    pub(crate) fn sees_all(&self) -> bool {
        self.grant().is_none_or(|grant| grant.covers_all())
    }

    pub(crate) fn may_see(&self, repo: &Repository) -> bool {
        self.grant().is_none_or(|grant| grant.covers(&repo.identity))
    }

    pub(crate) fn may_see_id(&self, store: &Store, repo: RepoId) -> Result<bool> {
        Ok(self.sees_all() || store.repo(repo)?.is_some_and(|repo| self.may_see(&repo)))
    }

    pub(crate) fn must_see_finding(&self, store: &Store, id: FindingId) -> Result<()> {
        let is_seen = self.may_see_id(store, finding(store, id)?.repo)?;
        is_seen.then_some(()).ok_or_else(|| no_such_finding(id))
    }

    pub(crate) fn is_an_operator(&self) -> bool {
        self.grant().is_none_or(|grant| grant.role == TokenRole::Operator)
    }

    pub(crate) fn must_be_an_operator(&self, command: &str) -> Result<()> {
        let hint = "ask for a token made with `driveby token create --role operator`";
        let message = format!("`{command}` needs an operator's token");
        self.is_an_operator().then_some(()).ok_or(Error::new(Code::Forbidden, message, hint))
    }

    /// For what acts on every repository.
    pub(crate) fn must_rule_over_all(&self, command: &str) -> Result<()> {
        self.must_be_an_operator(command)?;
        let message = format!("`{command}` acts on every repository, and this token is for some");
        let hint = "use an operator's token that is limited to no repository";
        self.sees_all().then_some(()).ok_or(Error::new(Code::Forbidden, message, hint))
    }

    pub(crate) fn repos_in_scope(&self, store: &Store) -> Result<Vec<Stored<Repository>>> {
        Ok(store.repos()?.into_iter().filter(|repo| self.may_see(repo)).collect())
    }

    /// A nominator on another token may work in other repositories.
    pub(crate) fn may_know_of(&self, nominator: &Actor) -> bool {
        self.sees_all() || nominator.token() == self.actor.token()
    }

    /// The caller's repository or, outside any, all that it may see.
    pub(crate) fn repos_in_view(&self, store: &Store) -> Result<Vec<Stored<Repository>>> {
        self.repos_from(store, self.seat_if_any(Some(store))?.as_ref())
    }

    pub(crate) fn repos_from(
        &self,
        store: &Store,
        seat: Option<&Seat>,
    ) -> Result<Vec<Stored<Repository>>> {
        seat.map_or_else(|| self.repos_in_scope(store), |it| Ok(Vec::from_iter(it.repo.clone())))
    }

    /// Whom a client says that it speaks for.
    pub(crate) fn claimed_developer(&self) -> Option<Developer> {
        Some(self.remote.as_ref()?.developer.as_deref().unwrap_or("anonymous").into())
    }

    /// `None` outside any repository. A server starts no git for it.
    pub(crate) fn seat_if_any(&self, store: Option<&Store>) -> Result<Option<Seat>> {
        let Some((remote, developer)) = self.remote.as_ref().zip(self.claimed_developer()) else {
            let clone = LocalClone::around_if_any(&self.dir)?;
            return clone.map(|clone| Seat::in_clone(&clone, store)).transpose();
        };
        let Some(identity) = &remote.repo else { return Ok(None) };
        let repo = store.map(|store| store.repo_known_as(identity)).transpose()?.flatten();
        let repo = repo.filter(|repo| self.may_see(repo)).ok_or_else(|| not_enrolled(identity))?;
        if store.map(|store| store.removal(repo.id)).transpose()?.flatten().is_some() {
            return Err(not_enrolled(identity));
        }
        let clone = format!("{ON_A_CLIENT}{developer}").into();
        Ok(Some(Seat { identity: identity.clone(), repo: Some(repo), developer, clone }))
    }

    pub(crate) fn seat(&self, store: Option<&Store>) -> Result<Seat> {
        match self.is_remote() {
            true => self.seat_if_any(store)?.ok_or_else(outside_any_repository),
            false => Seat::in_clone(&LocalClone::around(&self.dir)?, store),
        }
    }

    /// The stored repository that a server's caller is in.
    pub(crate) fn enrolled_repo(&self, engine: &Engine) -> Result<Stored<Repository>> {
        self.seat(engine.existing_store()?)?.repo.ok_or_else(outside_any_repository)
    }

    /// The clone around the caller or, on a server, the engine's clone of the caller's repository.
    pub(crate) fn clone_in(&self, engine: &Engine) -> Result<LocalClone> {
        match self.is_remote() {
            true => working_clone(&self.enrolled_repo(engine)?.record),
            false => LocalClone::around(&self.dir),
        }
    }
}

impl Seat {
    pub(crate) fn in_clone(clone: &LocalClone, store: Option<&Store>) -> Result<Self> {
        Ok(Self {
            identity: clone.identity(),
            repo: store.map(|store| clone.stored(store)).transpose()?.flatten(),
            developer: clone.developer(),
            clone: clone.repo.git_dir().into(),
        })
    }
}
