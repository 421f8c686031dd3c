//! Which repositories the engine serves on a forge.

mod address;
mod installation;

pub(crate) use address::{address_of, identity_of, url_of};
use driveby_core::{Actor, Address, Connection, EventKind, RepoId, Repository};
use driveby_store::{Store, Stored, Transaction};
pub(crate) use installation::{follow, follow_those_due, unfollow};

use crate::ledger::event;
use crate::{Code, Engine, Error, Result};

impl Engine {
    pub(crate) fn connection_to(&self, identity: &str, address: Address) -> Connection {
        Connection { address, mirror: self.home.mirror_dir(identity) }
    }

    /// The enrolled repositories, each with its clone in this home. A standby, a restored store or
    /// an operator's own shell may have named another. The next poll makes a clone that is missing.
    pub(crate) fn repos_to_serve(&self) -> Result<Vec<Stored<Repository>>> {
        let moved_here = |repo: &Repository| {
            let theirs = repo.forge.as_ref()?;
            Some(self.connection_to(&repo.identity, theirs.address.clone()))
                .filter(|ours| ours != theirs)
        };
        let repos = self.store()?.enrolled_repos()?;
        if repos.iter().all(|repo| moved_here(repo).is_none()) {
            return Ok(repos);
        }
        self.store()?.write(|store| {
            let adopt = |repo: Stored<Repository>| {
                let Some(ours) = moved_here(&repo) else { return Ok(repo) };
                let moved =
                    event(&Actor::engine(), EventKind::Noticed, ours.mirror.to_string_lossy());
                let adopted = Repository { forge: Some(ours), ..repo.record.clone() };
                Ok(store.swap(&repo, adopted, &moved)?)
            };
            store.enrolled_repos()?.into_iter().map(adopt).collect()
        })
    }
}

/// Stores a repository as connected, whether it is new, known or was removed.
pub(crate) fn connect(
    store: &Transaction<'_>,
    by: &Actor,
    identity: &str,
    connection: Connection,
) -> Result<Stored<Repository>> {
    let connected = event(by, EventKind::Connected, &connection.address.url);
    let forge = Some(connection);
    let Some(known) = store.repo_known_as(identity)? else {
        let (identity, (clones, pool, locks)) = (identity.into(), Default::default());
        let new = |id| Repository { id: RepoId(id), identity, clones, forge, pool, locks };
        return Ok(store.insert(new, &connected)?);
    };
    if store.removal(known.id)?.is_some() {
        store.save_removal(known.id, None, &connected)?;
    }
    match known.forge == forge {
        true => Ok(known),
        false => {
            Ok(store.swap(&known, Repository { forge, ..known.record.clone() }, &connected)?)
        }
    }
}

/// For what would make work that the engine is not going to do.
pub(crate) fn must_be_enrolled(store: &Store, repo: RepoId) -> Result<()> {
    let (Some(_), Some(repo)) = (store.removal(repo)?, store.repo(repo)?) else { return Ok(()) };
    let message = format!("{} has been removed, so driveby leaves it alone", repo.identity);
    Err(Error::new(Code::WrongState, message, "`driveby repos add URL` enrols it again"))
}
