//! What a connected repository's forge and tracker lack, or have in driveby's way.

use driveby_core::{Class, Connection, Role};
use driveby_forge::Obstacle;

use super::{Health, Prerequisite};
use crate::link::Link;
use crate::project::{LocalClone, Project};
use crate::wording::{Style, is_our_check};
use crate::{Code, Engine, Error, Result};

pub(super) fn diagnose(engine: &Engine, clone: LocalClone) -> Result<Vec<Prerequisite>> {
    let Some(repo) = engine.store().ok().map(|store| clone.stored(store)).transpose()?.flatten()
    else {
        return Ok(Vec::new());
    };
    let Some(Connection { address, .. }) = &repo.forge else { return Ok(Vec::new()) };
    let link = Link::to(engine, &repo.identity, address)?;
    let found = format!("{} on {}, as {}", address.project, address.kind, link.forge().me()?);
    let mut checks = vec![Prerequisite::of("forge", Ok(found))];
    if let Some(scope) = &link.linear {
        checks.push(linear(&link, scope).unwrap_or_else(|it| Prerequisite::of("tracker", Err(it))));
    }
    checks.extend(obstacles(engine, &link, &Project::of(clone)?)?);
    Ok(checks)
}

fn linear(link: &Link<'_>, scope: &driveby_forge::LinearScope) -> Result<Prerequisite> {
    let me = link.tracker().me()?;
    Ok(match link.tracker().is_writer(&me) {
        Ok(true) => Prerequisite::of("tracker", Ok(format!("{scope} on Linear, as {me}"))),
        Ok(false) => Prerequisite::warning(
            "tracker",
            &format!("{me} is a guest on Linear, and may not see who its members are"),
            "use the key of a member".into(),
        ),
        Err(missing @ driveby_forge::ForgeError::NotFound(_)) => {
            let hint = "correct `linear` in config.toml, or give the token access to that team";
            return Err(Error::new(Code::NoAccess, missing, hint));
        }
        Err(other) => return Err(other.into()),
    })
}

/// Missing permissions, and rules that would stop our pull requests or their landing.
pub(in crate::commands) fn obstacles(
    engine: &Engine,
    link: &Link<'_>,
    project: &Project,
) -> Result<Vec<Prerequisite>> {
    let (forge, operator) = (link.forge(), engine.config()?);
    let identity = project.clone.identity();
    let (info, settings) = (forge.repository()?, operator.repos.of(&identity));
    let branch = Style::of(project, operator).branch(Class::Typo, "0a1b2c3d");
    let mut checks = Vec::new();
    if !info.can_push && !settings.fork {
        let message = format!("{} may not write to {}", forge.me()?, link.address.project);
        let hint = format!(
            "give it write access, or set `fork = true` under `[repos.\"{identity}\"]` in config.toml"
        );
        checks
            .push(Prerequisite::of("forge access", Err(Error::new(Code::NoAccess, message, hint))));
    }
    for Obstacle { fatal, what, remedy } in forge.obstacles(&branch, &info.default_branch)? {
        // Whoever works from a fork needs no right to push.
        let status = if fatal && (info.can_push || !settings.fork) {
            Health::Error
        } else {
            Health::Warning
        };
        checks
            .push(Prerequisite { status, ..Prerequisite::warning("forge access", &what, remedy) });
    }
    let rules = forge.rules(&info.default_branch)?;
    let mut warn = |detail: &str, remedy: &str| {
        checks.push(Prerequisite::warning("branch rules", detail, remedy.into()));
    };
    let (ours, others): (Vec<_>, Vec<_>) =
        rules.required_checks.iter().partition(|name| is_our_check(name));
    if rules.requires_signed_commits && !forge.signs_commits() && operator.commit_key().is_none() {
        warn(
            "commits must be signed, and ours are not",
            "set `bot.ssh_key` or `bot.gpg_key` in config.toml, or use an App",
        );
    }
    if !ours.is_empty() {
        warn(
            "a status of driveby's is required, which only its own pull requests get, and no merge group",
            "require a CI job that runs `driveby gate` in its place",
        );
    }
    if settings.land && others.is_empty() {
        warn(
            "the default branch requires no check, so nothing lands by itself",
            "protect it with a required CI check",
        );
    }
    if settings.land && !operator.has(Role::Reviewer) {
        warn(
            "landing is on, but nothing lands without a reviewer's GO",
            "set `agent` in config.toml",
        );
    }
    Ok(checks)
}
