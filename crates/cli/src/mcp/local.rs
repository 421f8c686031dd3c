//! The tools beside the agent. Each answers as its command does with `--json`, so with
//! `DRIVEBY_URL` it goes to the server as that does.

use std::path::PathBuf;
use std::time::SystemTime;

use driveby_engine::commands::{Known, Next, Nominate, NominateOrSpool};
use driveby_engine::{Caller, Code, Engine, Error};
use driveby_spool::{Identity, Origin};
use serde_json::Value;

use super::handler::{Call, Desk, actions, as_json};
use super::tools::{Arguments, Reach, Verb};
use crate::session::directory;
use crate::{capture, later_session};

pub(super) struct Local {
    agent: Option<String>,
    dir: PathBuf,
    started: SystemTime,
}

impl Local {
    pub(super) fn new(agent: Option<String>, dir: PathBuf) -> Self {
        Self { agent, dir, started: SystemTime::now() }
    }
}

impl Desk for Local {
    const REACH: Reach = Reach::Local;

    async fn answer(&self, call: Call) -> Result<Value, Error> {
        // Codex names its session in each call. Claude Code does so in the environment, once.
        let session = call.session.or_else(|| later_session::since(self.started));
        let agent = self.agent.as_deref().or(call.is_codex.then_some("codex"));
        let (identity, dir) = (Identity::told(agent, session.as_deref()), self.dir.clone());
        // On a thread of its own, so that a call which waits for the store holds up no gossip.
        let work = move || answer(call.verb, &call.arguments, identity, dir);
        let answered = tokio::task::spawn_blocking(work).await;
        answered.map_err(|cause| Error::new(Code::Fault, cause, "this is a bug in driveby"))?
    }
}

fn answer(
    verb: Verb,
    arguments: &Arguments,
    identity: Identity,
    mut dir: PathBuf,
) -> Result<Value, Error> {
    if let Some(given) = arguments.text("directory") {
        let hint = "give one that exists as `directory`, or leave that out";
        dir = directory(Some(dir.join(given)))
            .map_err(|error| Error { hint: hint.into(), ..error })?;
    }
    // An engine belongs to one thread, and a new one sees today's config.
    let engine = || Engine::for_a_user(|_| {});
    let caller = Caller::identified(identity.clone(), dir.clone());
    match verb {
        Verb::Gossip => capture::say(&arguments.required("text"), Origin::new(identity, &dir))
            .map(|answer| answer.json)
            .map_err(|it| Error::new(Code::Fault, it.message, it.hint)),
        Verb::Nominate => {
            let nominate = Nominate {
                location: arguments.required("location"),
                claim: arguments.required("claim"),
                check: arguments.text("check"),
                run: arguments.text("run"),
                test: arguments.text("test"),
            };
            as_json(engine()?.dispatch(NominateOrSpool(nominate), &caller)?)
        }
        Verb::Known => {
            as_json(engine()?.dispatch(Known { text: arguments.required("text") }, &caller)?)
        }
        Verb::Next => actions(engine()?.dispatch(Next, &caller)?),
    }
}
