//! `driveby nominate` where the store may be out of reach: from inside an agent's own sandbox, or
//! while the server is down.

use driveby_core::{Class, FindingId, RepoPath, Source, State};
use driveby_spool::{Body, CaptureError, Captured, Place, Record, capture_as};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::nominate::{Nominate, enter};
use crate::project::{LocalClone, Project};
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NominateOrSpool(pub Nominate);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Nominated {
    Stored(Box<FindingView>),
    Spooled(SpooledNomination),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SpooledNomination {
    /// Always `None`: it gets one when it is delivered.
    pub id: Option<FindingId>,
    pub state: State,
    pub class: Option<Class>,
    pub path: RepoPath,
    pub line: u32,
    pub source: Source,
    /// The directory in which it waits.
    pub spool: String,
    pub reason: String,
    pub next: String,
}

impl Command for NominateOrSpool {
    type Response = Nominated;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Nominated> {
        let (Self(nominate), id) = (self, Record::new_id());
        let obstacle = match engine.is_a_client() {
            true => match nominate.send(engine, caller, Some(&id)) {
                Err(error) if may_wait(engine, caller, &error) => error,
                answer => return Ok(Nominated::Stored(answer?.into())),
            },
            false => {
                let project = Project::of(LocalClone::around(&caller.dir)?)?;
                let (_, triaged) = nominate.triage(&project, caller)?;
                let Err(unwritable) = engine.home.try_writing() else {
                    return Ok(Nominated::Stored(enter(engine, &project, triaged)?.into()));
                };
                unwritable
            }
        };
        spool(engine, caller, &nominate, id, obstacle).map(Nominated::Spooled)
    }
}

/// An agent's shell may be kept from the token, which its hooks have.
fn may_wait(engine: &Engine, caller: &Caller, error: &Error) -> bool {
    let lacks_a_token = error.code == Code::Unauthenticated && engine.server().is_err();
    error.code == Code::Unavailable || (lacks_a_token && caller.in_agent_session)
}

fn spool(
    engine: &Engine,
    caller: &Caller,
    nominate: &Nominate,
    id: String,
    obstacle: Error,
) -> Result<SpooledNomination> {
    let (cause, next) = match engine.is_a_client() {
        true => (&*obstacle.message, "it is sent in the background, or by `gossip --flush`"),
        false => (
            "the home cannot be written",
            "`driveby run` or `driveby list` outside this sandbox takes it in",
        ),
    };
    let cannot_spool = |why: &str| {
        let message = format!("{cause}, and the nomination cannot be spooled: {why}");
        Error::new(Code::Usage, message, "change that, or nominate where the store can be reached")
    };
    let project = Project::of(LocalClone::around(&caller.dir)?)?;
    let (place, triaged) = nominate.triage(&project, caller)?;
    let mut frozen = nominate.freeze(&project, caller, &place)?;
    let sighting = triaged.sighting;
    frozen.claim = sighting.claim;
    frozen.test = frozen.test.filter(|_| sighting.test.is_some());
    let (place, dir) = match capture_as(id, caller.origin(), Body::Nomination(frozen.into())) {
        Ok(Captured::Spooled { place, dir, .. }) => (place, dir),
        Ok(Captured::Ignored) => return Err(obstacle),
        Err(CaptureError::Invalid(why)) => return Err(cannot_spool(&why)),
        Err(nowhere) => return Err(Error { message: nowhere.to_string(), ..obstacle }),
    };
    let (source, trust) = match engine.is_a_client() && place == Place::Home {
        true => (Source::Nomination, ""),
        false => (Source::UntrustedNomination, " as untrusted"),
    };
    let foreseen = triaged.status.reason().map(|why| {
        format!("; as things stand, its state will be {}: {why}", triaged.status.state())
    });
    let foreseen = driveby_spool::redact(&foreseen.unwrap_or_default());
    Ok(SpooledNomination {
        id: None,
        state: State::New,
        class: sighting.class,
        path: sighting.location.path,
        line: sighting.location.line,
        source,
        spool: dir.to_string_lossy().into_owned(),
        reason: format!("{cause}, so it is spooled{trust}{foreseen}"),
        next: next.into(),
    })
}
