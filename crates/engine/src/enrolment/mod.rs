//! Which repositories the engine serves on a forge.

mod address;
mod installation;

pub(crate) use address::{address_of, identity_of};
use driveby_core::{Actor, Address, Connection, EventKind, RepoId, Repository};
use driveby_store::{Store, Stored, Transaction};
pub(crate) use installation::{follow, follow_those_due, unfollow};

use crate::ledger::event;
use crate::{Code, Engine, Error, Result};

impl Engine {
    pub(crate) fn connection_to(&self, identity: &str, address: Address) -> Connection {
        Connection { address, mirror: self.home.mirror_dir(identity) }
    }

    /// A standby, or a store that was restored, may have another home than the last coordinator.
    /// The next poll makes each clone that is missing.
    pub(crate) fn adopt_mirrors(&self) -> Result<()> {
        self.store()?.write(|store| {
            for repo in store.repos()? {
                let Some(theirs) = &repo.forge else { continue };
                let ours = self.connection_to(&repo.identity, theirs.address.clone());
                if ours != *theirs {
                    let moved =
                        event(&Actor::engine(), EventKind::Noticed, ours.mirror.to_string_lossy());
                    store.swap(
                        &repo,
                        Repository { forge: Some(ours), ..repo.record.clone() },
                        &moved,
                    )?;
                }
            }
            Ok(())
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
