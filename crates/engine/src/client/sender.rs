//! From a client's spools to its server.
//!
//! A record is removed only once the server has answered for it, and the server knows each by its
//! id. So any number of senders may meet the same record, and it is stored once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use driveby_core::Timestamp;
use driveby_git::{Repo, normalise_remote};
use driveby_spool::{Body, Inbox, Nomination, Origin, Outbox, Place, Record, SetAside, Spool};

use super::{Client, voice};
use crate::commands::NominateAt;
use crate::gossip::{Gossip, GossipActivity, GossipLine, GossipTaken};
use crate::project::LocalClone;
use crate::retro::{self, RetroReport, Sitting};
use crate::{Claims, Code, Engine, Error, Result};

/// Of the longest lines, so many fit into one request.
const BATCH: usize = 200;
const PATIENCE: Duration = Duration::from_secs(20);
/// How long a command waits for gossip to be sent before it is asked.
pub(super) const PATIENCE_IN_PASSING: Duration = Duration::from_secs(2);

/// One pass over the spools.
pub(crate) struct Sender<'a> {
    engine: &'a Engine,
    server: &'a Client,
    /// A pass that has one leaves transcripts, which take long to mine.
    deadline: Option<Instant>,
    identities: HashMap<(PathBuf, Option<String>), String>,
    pub sent: usize,
    pub mined: RetroReport,
}

impl Engine {
    /// Sends what waits in the home, the temp directory and the workspace around `around`. Counts
    /// what was sent, even if a failure then left the rest.
    pub fn send_spool(&self, around: &Path) -> (usize, Result<()>) {
        match self.server() {
            Ok(Some(server)) => {
                let mut sender = Sender::new(self, server, None);
                let outcome = sender.pass(around);
                (sender.sent, outcome)
            }
            other => (0, other.map(drop)),
        }
    }
}

impl<'a> Sender<'a> {
    pub(crate) fn new(engine: &'a Engine, server: &'a Client, longest: Option<Duration>) -> Self {
        let (identities, sent, mined) = Default::default();
        let deadline = longest.map(|longest| Instant::now() + longest);
        Self { engine, server, deadline, identities, sent, mined }
    }

    pub(crate) fn pass(&mut self, around: &Path) -> Result<()> {
        let spool = Spool::from_environment();
        if spool.backlog(around).iter().any(|it| it.waiting > 0)
            && let Some((outbox, _)) = spool.writable_outbox()
        {
            let gathered = outbox.spool.gather(Some(around), Vec::new(), |it| self.report(it));
            gathered.map_err(unreadable)?;
        }
        spool.outboxes().iter().try_for_each(|outbox| self.empty(outbox))
    }

    fn report(&self, SetAside { file, why }: SetAside) {
        self.engine.notice(&format!("A spooled record was set aside as {}: {why}", file.display()));
    }

    fn set_aside(&self, inbox: &Inbox, id: &str, why: String) {
        inbox.set_aside(id, why).into_iter().for_each(|it| self.report(it));
    }

    /// `None` once the time is up.
    fn patience(&self) -> Option<Duration> {
        self.deadline.map_or(Some(PATIENCE), |it| it.checked_duration_since(Instant::now()))
    }

    /// Gossip goes first, since a container that is about to end may not wait for the rest.
    fn empty(&mut self, outbox: &Outbox) -> Result<()> {
        let is_plain = |it: &Record| matches!(it.body, Body::Gossip(_) | Body::Activity);
        for wants_plain in [true, false] {
            let Some(mut inbox) = outbox.spool.inbox() else { break };
            while self.patience().is_some() {
                let batch = inbox.next_batch(BATCH, |it| self.report(it)).map_err(unreadable)?;
                if batch.is_empty() {
                    break;
                }
                let batch = batch.into_iter().filter(|record| is_plain(record) == wants_plain);
                let batch: Vec<_> = batch.map(|record| outbox.vouch_for(record)).collect();
                match wants_plain {
                    true => self.send_gossip(outbox, &inbox, &batch)?,
                    false => batch.iter().try_for_each(|it| self.send_one(outbox, &inbox, it))?,
                }
            }
        }
        Ok(())
    }

    fn send_gossip(&mut self, outbox: &Outbox, inbox: &Inbox, batch: &[Record]) -> Result<()> {
        let Some(patience) = self.patience().filter(|_| !batch.is_empty()) else { return Ok(()) };
        let mut gossip = Gossip::default();
        for record in batch {
            let (Claims { agent, host, session, .. }, at) =
                (voice::of(&outbox.dir, record), Some(record.at));
            match &record.body {
                Body::Gossip(text) => gossip.lines.push(GossipLine {
                    id: Some(record.id.clone()),
                    text: text.clone(),
                    repo: self.identity(&record.origin),
                    commit: record.origin.commit.clone(),
                    at,
                    agent,
                    host,
                    session,
                }),
                _ => gossip.activity.push(GossipActivity { at, agent, host, session }),
            }
        }
        let refused = match self.server.post("gossip", &gossip, &Claims::default(), patience) {
            Ok(GossipTaken { refused, .. }) => refused,
            Err(error) if error.code == Code::TooLarge && batch.len() > 1 => {
                let mut halves = batch.chunks(batch.len().div_ceil(2));
                return halves.try_for_each(|half| self.send_gossip(outbox, inbox, half));
            }
            Err(error) => return Err(error),
        };
        for record in batch {
            match refused.iter().find(|it| it.id.as_ref() == Some(&record.id)) {
                Some(refused) => self.set_aside(inbox, &record.id, refused.why.clone()),
                None => self.acknowledge(inbox, record),
            }
        }
        Ok(())
    }

    fn acknowledge(&mut self, inbox: &Inbox, record: &Record) {
        inbox.remove(&record.id);
        self.sent += 1;
    }

    fn send_one(&mut self, outbox: &Outbox, inbox: &Inbox, record: &Record) -> Result<()> {
        let Some(patience) = self.patience() else { return Ok(()) };
        let claims = voice::of(&outbox.dir, record);
        let outcome = match &record.body {
            Body::Nomination(frozen) => {
                let request = self.nomination(record, frozen);
                self.server
                    .post::<crate::FindingView>("nominate", &request, &claims, patience)
                    .map(drop)
            }
            Body::SessionEnd { .. } if self.deadline.is_some() => return Ok(()),
            Body::SessionEnd { transcript } if record.place == Place::Home => {
                let Origin { agent, host, session, dir, .. } = &record.origin;
                let agent = driveby_core::Actor::new(agent, host, session.as_deref());
                let ended_at = Timestamp(record.at);
                let sitting = Sitting { agent: Some(&agent), dir: Some(dir), ended_at };
                retro::mine_a_session(self.engine, transcript, &sitting, &mut self.mined)
            }
            _ => Err(Error::new(Code::Usage, "only the home takes the end of a session", "")),
        };
        match outcome {
            Ok(()) => self.acknowledge(inbox, record),
            Err(error) if is_about_the_record(error.code) => {
                self.set_aside(inbox, &record.id, format!("{error}; {}", error.hint));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn nomination(&mut self, record: &Record, frozen: &Nomination) -> NominateAt {
        let clone = record.origin.git_dir.as_deref().and_then(Repo::open);
        let request = NominateAt {
            id: Some(record.first_id().into()),
            repo: self.identity(&record.origin),
            spooled: true,
            untrusted: record.place != Place::Home,
            ..frozen.clone().into()
        };
        // Whoever wrote an untrusted record must not have a file sent that they could not read.
        match clone.filter(|_| !request.untrusted) {
            Some(clone) => request.with_the_text_in(&clone),
            None => request,
        }
    }

    /// Git knows of rewritten addresses, and is asked once for each checkout that is still there.
    fn identity(&mut self, origin: &Origin) -> Option<String> {
        let git_dir = origin.git_dir.as_ref()?;
        let recorded = || match &origin.remote {
            Some(remote) => normalise_remote(remote, git_dir.parent().unwrap_or(git_dir)),
            None => git_dir.to_string_lossy().into_owned(),
        };
        let found = || crate::gossip::checkout(origin).as_ref().map(LocalClone::identity);
        let known = self.identities.entry((git_dir.clone(), origin.remote.clone()));
        Some(known.or_insert_with(|| found().unwrap_or_else(recorded)).clone())
    }
}

/// Sending it again would not help, and would keep the records behind it waiting.
fn is_about_the_record(code: Code) -> bool {
    matches!(
        code,
        Code::Usage
            | Code::NotARepository
            | Code::NoDefaultBranch
            | Code::BadLocation
            | Code::TooLarge
            | Code::NotFound
            | Code::FixItThere
    )
}

fn unreadable(cause: std::io::Error) -> Error {
    Error::fault(format!("cannot read what is spooled: {cause}"))
}
