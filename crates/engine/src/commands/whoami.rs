//! What a server says to a token about itself, and `driveby doctor` on a client.

use driveby_core::Grant;
use driveby_spool::Spool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Prerequisite;
use crate::project::LocalClone;
use crate::{Caller, Code, Command, Engine, Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhoAmI;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Welcome {
    pub version: String,
    pub token: Option<Grant>,
    /// Whether the caller's repository is enrolled, and the token covers it.
    pub enrolled: bool,
    /// Whether `driveby pause` is in force.
    pub paused: bool,
}

impl Command for WhoAmI {
    type Response = Welcome;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Welcome> {
        let store = engine.existing_store()?;
        Ok(Welcome {
            version: VERSION.into(),
            token: caller.grant().cloned(),
            enrolled: matches!(caller.seat_if_any(store), Ok(Some(seat)) if seat.repo.is_some()),
            paused: store.map(|store| store.pause()).transpose()?.flatten().is_some(),
        })
    }
}

/// In the place of all that the server has to have: a store, a key, a sandbox, agents and a forge.
pub(super) fn diagnose(engine: &Engine, caller: &Caller) -> Vec<Prerequisite> {
    let asked = engine.dispatch(WhoAmI, caller);
    let url = engine.server().ok().flatten().map_or("", |server| server.url());
    let mut checks = match asked {
        Ok(welcome) => welcomed(url, welcome, caller),
        Err(error) if matches!(error.code, Code::Unauthenticated | Code::Forbidden) => {
            vec![Prerequisite::of("token", Err(error))]
        }
        Err(error) => vec![Prerequisite::of("server", Err(error))],
    };
    for spool in Spool::from_environment().backlog(&caller.dir) {
        if spool.waiting + spool.set_aside > 0 {
            let (dir, waiting, set_aside) = (spool.dir.display(), spool.waiting, spool.set_aside);
            let detail = format!("{dir}: {waiting} waiting, {set_aside} set aside");
            let remedy = "`gossip --flush` sends what waits; what the server refused ends in .bad";
            checks.push(Prerequisite::warning("spool", &detail, remedy.into()));
        }
    }
    checks
}

fn welcomed(url: &str, welcome: Welcome, caller: &Caller) -> Vec<Prerequisite> {
    let Welcome { version, token, enrolled, .. } = welcome;
    let server = format!("driveby {version} at {url}");
    let mut checks = vec![match version == VERSION {
        true => Prerequisite::of("server", Ok(server)),
        false => Prerequisite::warning(
            "server",
            &format!("{server}, and this is {VERSION}"),
            "use the same version on both sides".into(),
        ),
    }];
    checks.extend(token.map(|Grant { name, role, repos }| {
        let scope = if repos.is_empty() { "every repository".into() } else { repos.join(", ") };
        Prerequisite::of("token", Ok(format!("{name}, {role} for {scope}")))
    }));
    if let Ok(Some(clone)) = LocalClone::around_if_any(&caller.dir) {
        let identity = clone.identity();
        let found = match enrolled {
            true => Ok(format!("{identity} is enrolled")),
            false => Err::<_, Error>(crate::sight::not_enrolled(&identity)),
        };
        checks.push(Prerequisite::of("enrolment", found));
    }
    checks
}
