//! Gossip that is sent, and not spooled: what may be sent, and what is kept of it.

mod queue;

use std::collections::HashMap;

use driveby_core::{Actor, Channel, Line, Timestamp};
use driveby_spool::{OneLine, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::queue::GossipQueue;
use crate::enrolment::identity_of;
use crate::ledger::now;
use crate::{Caller, Code, Command, Engine, Error, Result};

const LONGEST_ID: usize = 128;

/// At most 1,000 lines and 1,000 signs of activity. What one leaves out is taken from the headers.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gossip {
    pub lines: Vec<GossipLine>,
    pub activity: Vec<GossipActivity>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GossipLine {
    /// Up to 128 printable ASCII characters. A token's line with this id is stored only once.
    pub id: Option<String>,
    pub text: String,
    /// Seconds since 1970. A time in the future becomes now.
    pub at: Option<i64>,
    pub agent: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
    /// A repository's identity. It is dropped unless that is enrolled and the token covers it.
    pub repo: Option<String>,
    pub commit: Option<String>,
}

/// An agent was at work.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GossipActivity {
    /// Seconds since 1970.
    pub at: Option<i64>,
    pub agent: Option<String>,
    pub host: Option<String>,
    pub session: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GossipTaken {
    pub stored: u64,
    /// Lines whose id had been stored before, or that are so old that their like has expired.
    pub repeated: u64,
    /// Sending these again would not help.
    pub refused: Vec<GossipRefused>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GossipRefused {
    pub id: Option<String>,
    pub why: String,
}

impl Command for Gossip {
    type Response = GossipTaken;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<GossipTaken> {
        Ok(keep(engine, vec![self.screened(caller)?])?.pop().unwrap_or_default())
    }
}

/// A request's worth, redacted and within bounds.
struct Parcel {
    account: Actor,
    lines: Vec<Screened>,
    activity: Vec<(Actor, Timestamp)>,
    refused: Vec<GossipRefused>,
}

struct Screened {
    /// Among the store's deliveries.
    name: Option<String>,
    /// As it was given, so that a repeat has the same.
    claimed_at: Option<Timestamp>,
    /// An identity that the token covers, in lower case.
    repo: Option<String>,
    line: Line,
}

impl Gossip {
    pub const MOST_LINES: usize = 1000;
    pub const MOST_BYTES: usize = 1 << 20;

    pub fn from_json(body: &[u8]) -> Result<Self> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let gossip: Self = serde_json::from_slice(body).map_err(|cause| {
            let message = redact(&format!("this is no `gossip` request: {cause}"));
            Error::new(Code::Usage, message, r#"send {"lines": [{"text": "…"}]}"#)
        })?;
        gossip.must_fit().map(|()| gossip)
    }

    fn must_fit(&self) -> Result<()> {
        if self.lines.len().max(self.activity.len()) > Self::MOST_LINES {
            let message = format!("a request holds at most {} lines", Self::MOST_LINES);
            return Err(Error::new(Code::TooLarge, message, "send them in several requests"));
        }
        Ok(())
    }

    fn screened(self, caller: &Caller) -> Result<Parcel> {
        self.must_fit()?;
        let mut screen = Screen { caller, now: now(), agents: HashMap::new() };
        let (mut lines, mut refused) = (Vec::new(), Vec::new());
        for line in self.lines {
            let id = line.id.as_ref().map(|id| id.chars().take(LONGEST_ID).collect());
            match screen.line(line) {
                Ok(line) => lines.push(line),
                Err(why) => refused.push(GossipRefused { id, why }),
            }
        }
        let active = |GossipActivity { at, agent, host, session }| {
            (screen.agent([agent, host, session]), screen.time(at))
        };
        let activity = self.activity.into_iter().map(active).collect();
        Ok(Parcel { account: caller.actor.account(), lines, activity, refused })
    }
}

struct Screen<'a> {
    caller: &'a Caller,
    now: Timestamp,
    /// A request's lines are mostly from few agents, whose names need be searched only once.
    agents: HashMap<[Option<String>; 3], Actor>,
}

impl Screen<'_> {
    fn line(&mut self, line: GossipLine) -> Result<Screened, String> {
        let GossipLine { id, text, at, agent, host, session, repo, commit } = line;
        let is_sound = |id: &String| {
            (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|it| (b' '..=b'~').contains(&it))
        };
        if !id.iter().all(is_sound) {
            return Err(format!("an id is 1 to {LONGEST_ID} printable ASCII characters"));
        }
        let text = OneLine::new(&text).ok_or("it says nothing")?.text;
        let agent = self.agent([agent, host, session]);
        let repo = repo.or_else(|| self.caller.remote.as_ref()?.repo.clone());
        let is_covered = |repo: &String| self.caller.grant().is_none_or(|it| it.covers(repo));
        let commit = commit.and_then(|id| id.to_ascii_lowercase().parse().ok());
        Ok(Screened {
            name: id.map(|id| format!("{}:{id}", agent.token().unwrap_or_default())),
            claimed_at: at.map(Timestamp),
            repo: repo.map(|it| identity_of(&it).to_lowercase()).filter(is_covered),
            line: Line {
                channel: Channel::Gossip,
                text,
                agent,
                at: self.time(at),
                repo: None,
                commit,
            },
        })
    }

    fn time(&self, claimed: Option<i64>) -> Timestamp {
        claimed.map_or(self.now, |at| Timestamp(at.clamp(0, self.now.0)))
    }

    fn agent(&mut self, claimed: [Option<String>; 3]) -> Actor {
        let caller = self.caller;
        let named = |[agent, host, session]: &[Option<String>; 3]| {
            let own = caller.actor.as_str();
            let own = own.split_once(':').map_or(own, |(_token, rest)| rest);
            let (own_agent, place) = own.split_once('@').unwrap_or((own, "unknown"));
            let (own_host, own_session) =
                place.split_once('/').map_or((place, None), |(host, it)| (host, Some(it)));
            let agent = redact(agent.as_deref().unwrap_or(own_agent));
            let host = redact(host.as_deref().unwrap_or(own_host));
            let session = session.as_deref().or(own_session).map(redact);
            let actor = Actor::new(&agent, &host, session.as_deref());
            caller.grant().map_or_else(|| actor.clone(), |grant| actor.holding(&grant.name))
        };
        self.agents.entry(claimed).or_insert_with_key(named).clone()
    }
}

/// Stores them all in one transaction, and answers each.
fn keep(engine: &Engine, mut parcels: Vec<Parcel>) -> Result<Vec<GossipTaken>> {
    let (store, cap) = (engine.store()?, engine.config()?.clusters.sessions_per_token);
    if parcels.iter().flat_map(|it| &it.lines).any(|line| line.repo.is_some()) {
        let known = store.repo_identities()?.into_iter();
        let known: HashMap<_, _> = known.map(|(id, it)| (it.to_lowercase(), id)).collect();
        for Screened { repo, line, .. } in parcels.iter_mut().flat_map(|it| &mut it.lines) {
            line.repo = repo.as_ref().and_then(|repo| known.get(repo)).copied();
        }
    }
    store.write(|store| {
        let names = parcels.iter().flat_map(|it| &it.lines);
        let names = names.filter_map(|it| Some((it.name.as_deref()?, it.claimed_at)));
        let mut firsts = store.first_deliveries(names)?;
        let (mut lines, mut answers) = (Vec::new(), Vec::new());
        for parcel in &parcels {
            let before = lines.len();
            let is_first = |it: &&Screened| it.name.as_ref().is_none_or(|it| firsts.remove(it));
            lines.extend(parcel.lines.iter().filter(is_first).map(|it| &it.line));
            let stored = (lines.len() - before) as u64;
            let repeated = parcel.lines.len() as u64 - stored;
            answers.push(GossipTaken { stored, repeated, refused: parcel.refused.clone() });
        }
        store.add_lines(&lines)?;
        let active = parcels.iter().flat_map(|it| &it.activity).map(|(agent, at)| (agent, *at));
        store
            .note_activities(active.chain(lines.iter().map(|it| (&it.agent, it.at))), cap.get())?;
        Ok(answers)
    })
}
