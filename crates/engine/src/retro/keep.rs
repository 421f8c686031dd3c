//! Storing what was mined from one transcript, so that mining it again adds nothing twice.

use std::path::Path;

use driveby_agent::retro::{Friction, Mined, Origin};
use driveby_core::{Actor, Channel, Line, RepoId, Timestamp};
use driveby_spool::Identity;
use driveby_store::{RetroItem, SessionTally, Transaction};

use super::transcripts::full_name;
use super::{FrictionView, MinedTranscript, nominate_once};
use crate::ledger::now;
use crate::project::{LocalClone, Preference, Project};
use crate::{Engine, Result};

/// What is known of a session besides its transcript.
pub(crate) struct Sitting<'a> {
    pub agent: Option<&'a Actor>,
    /// Stands in where the transcript's own directory is in no repository.
    pub dir: Option<&'a Path>,
    pub ended_at: Timestamp,
}

impl Sitting<'_> {
    /// With no other word on it, the agent that the transcript names, on this machine.
    pub(super) fn agent_of(&self, origin: &Origin, session_id: &str) -> Actor {
        let here =
            || Actor::new(origin.agent, &Identity::from_environment().host, Some(session_id));
        self.agent.cloned().unwrap_or_else(here)
    }
}

struct Keeper<'a> {
    store: &'a Transaction<'a>,
    origin: &'a Origin,
    tally: &'a SessionTally,
    transcript: &'a str,
    ended_at: Timestamp,
}

/// Whose session it is, as the store knows them.
pub(super) struct Heading {
    pub session: String,
    pub transcript: String,
    pub agent: Actor,
    pub repo: Option<RepoId>,
    pub ended_at: Timestamp,
}

/// Its name, and the id in that.
pub(super) fn session_of(file: &Path, origin: &Origin) -> (String, String) {
    let by_name = || file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let id = origin.session.clone().unwrap_or_else(by_name);
    (format!("{}/{id}", origin.agent), id)
}

pub(super) fn project_of(origin: &Origin, sitting: &Sitting<'_>) -> Option<Project> {
    let dirs = origin.dir.as_deref().map(Path::new).into_iter().chain(sitting.dir);
    (dirs.filter(|dir| dir.is_absolute() && dir.is_dir()))
        .find_map(|dir| LocalClone::around(dir).and_then(Project::unconfigured).ok())
}

/// Gives each friction's key, and whether it is new.
pub(super) fn store_mined(
    store: &Transaction<'_>,
    Mined { origin, tokens, counts, frictions, mended, .. }: &Mined,
    Heading { session, transcript, agent, repo, ended_at }: Heading,
) -> Result<(SessionTally, Vec<(String, bool)>)> {
    let part = format!("{session}/{}", origin.subagent.as_deref().unwrap_or_default());
    let earlier = store.session_tally(&part)?;
    let tally = SessionTally {
        session,
        // One session must never count as two agents.
        agent: earlier.as_ref().map_or(agent, |it| it.agent.clone()),
        repo: repo.or(earlier.as_ref().and_then(|it| it.repo)),
        tokens: *tokens,
        tool_calls: counts.calls,
        failures: counts.failures,
        emissions: counts.emissions,
    };
    // An old copy of a transcript does not undo what a longer one has shown.
    let is_current = earlier.is_none_or(|it| it.tool_calls <= tally.tool_calls);
    let keeper = Keeper { store, origin, tally: &tally, transcript: &transcript, ended_at };
    if is_current {
        store.save_session_tally(&part, &tally)?;
        mended.iter().try_for_each(|signature| keeper.note_mended(signature))?;
    }
    let items = frictions.iter().map(|it| keeper.keep(it, is_current)).collect::<Result<_>>()?;
    Ok((tally, items))
}

pub(crate) fn keep(
    engine: &Engine,
    file: &Path,
    mined: Mined,
    sitting: &Sitting<'_>,
) -> Result<MinedTranscript> {
    if let Some(server) = engine.server()? {
        return super::abroad::send(engine, server, file, mined, sitting);
    }
    let (session, id) = session_of(file, &mined.origin);
    let project = project_of(&mined.origin, sitting);
    let transcript = full_name(file);
    let (agent, ended_at) = (sitting.agent_of(&mined.origin, &id), sitting.ended_at);
    let (tally, items) = engine.store()?.write(|store| {
        let repo = project.as_ref().map(|it| it.enrol(store, Preference::IfAhead)).transpose()?;
        let transcript = transcript.clone();
        store_mined(store, &mined, Heading { session, transcript, agent, repo, ended_at })
    })?;

    let Mined { tokens, unread_lines, frictions, .. } = mined;
    let view = |(friction, (key, new)): (Friction, (String, bool))| {
        Ok(FrictionView::of(friction, new, nominate_once(engine, &key)?))
    };
    Ok(MinedTranscript {
        items: frictions.into_iter().zip(items).map(view).collect::<Result<_>>()?,
        transcript,
        agent: tally.agent,
        repo: project.map(|project| project.clone.identity()),
        tokens,
        tool_calls: tally.tool_calls,
        failures: tally.failures,
        emissions: tally.emissions,
        unread_lines,
    })
}

impl Keeper<'_> {
    fn key(&self, signature: &str) -> String {
        format!("retro/{}/{signature}", self.tally.session)
    }

    /// Gives its key, and whether it is new.
    fn keep(&self, friction: &Friction, is_current: bool) -> Result<(String, bool)> {
        let key = self.key(&friction.signature);
        let is_new = self.store.is_first_delivery(&key)?;
        let (line, at, finding) = match self.store.retro_item(&key)? {
            Some(known) if is_current => (known.line, known.at, known.finding),
            None if is_new => (self.store.add_line(&self.line(friction))?, now(), None),
            _ => return Ok((key, false)),
        };
        let failing = friction.still_failing.as_ref();
        self.store.save_retro_item(&RetroItem {
            key: key.clone(),
            signature: friction.signature.clone(),
            line,
            agent: self.tally.agent.clone(),
            repo: self.tally.repo,
            at,
            transcript: self.transcript.into(),
            line_in_transcript: friction.evidence.first().map_or(1, |excerpt| excerpt.line),
            kind: friction.kind.to_string(),
            summary: friction.summary.clone(),
            count: friction.count,
            seconds_lost: friction.seconds_lost,
            is_mended: false,
            dir: failing.map(|it| it.dir.clone()).unwrap_or_default(),
            command: failing.map(|it| it.command.clone()),
            places: failing.map(|it| it.places.clone()).unwrap_or_default(),
            finding,
        })?;
        Ok((key, is_new))
    }

    fn line(&self, friction: &Friction) -> Line {
        Line {
            channel: Channel::Retro,
            text: friction.summary.clone(),
            agent: self.tally.agent.clone(),
            at: friction.first_at.unwrap_or(self.ended_at).min(now()),
            repo: self.tally.repo,
            commit: self.origin.commit.clone(),
        }
    }

    /// It may have been mined before its session got that far.
    fn note_mended(&self, signature: &str) -> Result<()> {
        let Some(item) = self.store.retro_item(&self.key(signature))? else { return Ok(()) };
        Ok(self.store.save_retro_item(&RetroItem { is_mended: true, command: None, ..item })?)
    }
}
