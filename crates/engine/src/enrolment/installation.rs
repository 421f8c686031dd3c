//! Keeping the repositories of a GitHub App's installation enrolled, as they come and go.

use driveby_core::{Actor, Address, EventKind, ForgeKind, Timestamp, is_within};
use driveby_forge::{Access, InstalledRepo, installed_repos};
use driveby_store::{FollowedInstallation, Removal, Transaction};

use super::{address_of, connect, identity_of, url_of};
use crate::ledger::{event, now};
use crate::{Caller, Code, Engine, Error, Result};

/// Seconds between looks, and after one that failed.
const BETWEEN_LOOKS: i64 = 900;

/// `owner_url` is such as `https://github.com/acme`. Gives the installation's scope.
pub(crate) fn follow(engine: &Engine, caller: &Caller, owner_url: &str) -> Result<String> {
    let owner_url = &url_of(owner_url.trim().trim_end_matches(['/', '*']));
    let scope = format!("{}/*", identity_of(owner_url));
    let (Some((_, owner)), 2) = (owner_url.rsplit_once('/'), scope.matches('/').count()) else {
        let hint = "give the account's page, such as https://github.com/acme";
        return Err(Error::new(Code::Usage, "that address names no account", hint));
    };
    let url = address_of(engine, caller, &format!("{owner_url}/any"), Some(ForgeKind::Github))?.url;
    let installation =
        FollowedInstallation { scope, url, owner: owner.into(), due_at: next_look() };
    let repos = list(engine, &installation)?.ok_or_else(|| {
        let hint = "install it on that account, under the App's settings on GitHub";
        Error::new(Code::NoAccess, format!("the App is not installed for {owner}"), hint)
    })?;
    engine.store()?.write(|store| {
        let followed = event(&caller.actor, EventKind::Connected, &installation.url);
        store.save_installation(&installation, Some(&followed))?;
        reconcile(engine, store, &caller.actor, &installation, &repos)
    })?;
    Ok(installation.scope)
}

/// Its repositories go with it. Says whether it was followed.
pub(crate) fn unfollow(engine: &Engine, by: &Actor, scope: &str) -> Result<bool> {
    engine.store()?.write(|store| {
        let Some(installation) = store.installations()?.into_iter().find(|it| it.scope == scope)
        else {
            return Ok(false);
        };
        store.forget_installation(scope, &event(by, EventKind::Disconnected, ""))?;
        reconcile(engine, store, by, &installation, &[]).map(|()| true)
    })
}

/// A look that fails changes nothing, and keeps no other installation waiting.
pub(crate) fn follow_those_due(engine: &Engine) -> Result<()> {
    let store = engine.store()?;
    // A time further off was stored while the clock was wrong.
    let is_due = |it: &FollowedInstallation| it.due_at <= now() || it.due_at > next_look();
    let Some(due) = store.installations()?.into_iter().find(is_due) else { return Ok(()) };
    let listed = list(engine, &due);
    store.write(|store| {
        if !store.installations()?.contains(&due) {
            return Ok(());
        }
        store.save_installation(
            &FollowedInstallation { due_at: next_look(), ..due.clone() },
            None,
        )?;
        let Ok(repos) = &listed else { return Ok(()) };
        reconcile(engine, store, &Actor::engine(), &due, repos.as_deref().unwrap_or_default())
    })?;
    listed.map(drop).map_err(|fault| fault.about(&due.scope))
}

fn next_look() -> Timestamp {
    Timestamp(now().0 + BETWEEN_LOOKS)
}

fn list(
    engine: &Engine,
    installation: &FollowedInstallation,
) -> Result<Option<Vec<InstalledRepo>>> {
    let FollowedInstallation { scope, url, owner, .. } = installation;
    let forge = engine.config()?.forges.of(scope);
    if !forge.has_an_app() {
        let hint = "set `app = { id, key_file }` under `[forges.\"HOST\"]` in config.toml";
        return Err(Error::new(Code::NoAccess, format!("no GitHub App is set up for {url}"), hint));
    }
    let access =
        Access { credential: forge.credential()?, state_dir: engine.home.forge_state_dir() };
    Ok(installed_repos(url, owner, &access)?)
}

fn reconcile(
    engine: &Engine,
    store: &Transaction<'_>,
    by: &Actor,
    FollowedInstallation { scope, url, .. }: &FollowedInstallation,
    installed: &[InstalledRepo],
) -> Result<()> {
    let host = scope.split('/').next().unwrap_or_default();
    let mut present = Vec::new();
    for InstalledRepo { project, is_fork, .. } in installed.iter().filter(|it| !it.is_archived) {
        let identity = identity_of(&format!("{host}/{project}"));
        let known = store.repo_known_as(&identity)?;
        let removal = known.map(|repo| store.removal(repo.id)).transpose()?.flatten();
        // A fork's defects are mostly its parent's, so one is enrolled only by hand.
        if !is_fork && removal != Some(Removal::ByHand) && is_within(&identity, scope) {
            let address =
                Address { kind: ForgeKind::Github, url: url.clone(), project: project.clone() };
            connect(store, by, &identity, engine.connection_to(&identity, address))?;
        }
        present.push(identity);
    }
    for repo in store.enrolled_repos()? {
        if repo.forge.is_some()
            && is_within(&repo.identity, scope)
            && !present.contains(&repo.identity)
        {
            let gone = event(by, EventKind::Disconnected, "it is not in a followed installation");
            store.save_removal(repo.id, Some(Removal::Uninstalled), &gone)?;
        }
    }
    Ok(())
}
