//! A transcript that was mined on a client. Only figures and redacted summaries travel, and the
//! server is given no path or command to act on.

use std::path::Path;

use driveby_agent::retro::{CallCounts, Excerpt, Friction, FrictionKind, Mined, Origin};
use driveby_core::{Actor, CommitId, Digest, FindingId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keep::{Heading, Sitting, project_of, session_of, store_mined};
use super::nominate::nominate;
use super::transcripts::full_name;
use super::{FrictionView, MinedTranscript};
use crate::ledger::finding;
use crate::text::one_line;
use crate::{Caller, Claims, Client, Code, Command, Engine, Error, Result};

const MOST_TROUBLES: usize = 500;
const LONGEST_NAME: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeepRetro {
    /// The agent's name and its session's id. Sending one again adds nothing twice.
    pub session: String,
    pub subagent: Option<String>,
    /// Only to be shown.
    pub transcript: String,
    pub commit: Option<CommitId>,
    pub ended_at: Timestamp,
    pub tokens: u64,
    pub tool_calls: u64,
    pub failures: u64,
    pub emissions: u64,
    pub troubles: Vec<Trouble>,
    /// The signatures of troubles that the agent's own edits ended.
    pub mended: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    pub signature: String,
    pub kind: FrictionKind,
    pub summary: String,
    pub count: u32,
    pub seconds_lost: u64,
    pub first_at: Option<Timestamp>,
    /// Of the transcript.
    pub line: u64,
    /// What the client has nominated it as.
    pub finding: Option<FindingId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetroKept {
    pub agent: Actor,
    /// For each trouble, false if it has been mined from this session before.
    pub new: Vec<bool>,
}

impl Command for KeepRetro {
    type Response = RetroKept;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RetroKept> {
        self.check_bounds()?;
        let store = engine.store()?;
        let repo = caller.seat_if_any(Some(store))?.and_then(|seat| seat.repo).map(|it| it.id);
        let heading = Heading {
            // So that no token can write over another's sessions.
            session: format!("{}/{}", caller.actor.account(), self.session),
            transcript: one_line(&self.transcript),
            agent: caller.actor.clone(),
            repo,
            ended_at: self.ended_at,
        };
        let findings: Vec<_> = self.troubles.iter().map(|trouble| trouble.finding).collect();
        let mined = self.into_mined();
        let kept = store.write(|store| {
            let (tally, items) = store_mined(store, &mined, heading)?;
            for ((key, _), id) in items.iter().zip(findings) {
                let is_ours = |id: &_| finding(store, *id).is_ok_and(|it| Some(it.repo) == repo);
                if let Some(id) = id.filter(is_ours)
                    && let Some(mut item) = store.retro_item(key)?
                {
                    item.finding.get_or_insert(id);
                    store.save_retro_item(&item)?;
                }
            }
            let new = items.into_iter().map(|(_, is_new)| is_new).collect();
            Ok::<_, Error>(RetroKept { agent: tally.agent, new })
        })?;
        engine.ring(None);
        Ok(kept)
    }
}

impl KeepRetro {
    fn check_bounds(&self) -> Result<()> {
        let signatures = self.troubles.iter().map(|it| &it.signature).chain(&self.mended);
        let mut names = signatures.chain([&self.session]).chain(&self.subagent);
        let says_nothing = self.troubles.iter().any(|it| one_line(&it.summary).is_empty());
        if says_nothing || names.any(|name| name.len() > LONGEST_NAME || name.contains('\0')) {
            let hint = format!("a summary has words, and a name at most {LONGEST_NAME} bytes");
            return Err(Error::new(Code::Usage, "this is not what mining gives", hint));
        }
        if self.troubles.len().max(self.mended.len()) > MOST_TROUBLES {
            let message = format!("a session has at most {MOST_TROUBLES} troubles");
            return Err(Error::new(Code::TooLarge, message, "send the costliest"));
        }
        Ok(())
    }

    fn into_mined(self) -> Mined {
        let friction = |trouble: Trouble| Friction {
            signature: trouble.signature,
            kind: trouble.kind,
            summary: one_line(&trouble.summary),
            count: trouble.count,
            seconds_lost: trouble.seconds_lost,
            first_at: trouble.first_at.map(|at| at.max(Timestamp(0))),
            evidence: vec![Excerpt { line: trouble.line, text: String::new() }],
            still_failing: None,
        };
        let Self { subagent, commit, tokens, tool_calls, failures, emissions, .. } = self;
        // Figures are summed over sessions.
        let [tokens, calls, failures, emissions] =
            [tokens, tool_calls, failures, emissions].map(|figure| figure.min(1 << 40));
        Mined {
            origin: Origin { subagent, commit, ..Origin::default() },
            tokens,
            counts: CallCounts { calls, failures, emissions },
            unread_lines: 0,
            frictions: self.troubles.into_iter().map(friction).collect(),
            mended: self.mended,
        }
    }
}

/// The client's half. It nominates here, where the working copy is.
pub(super) fn send(
    engine: &Engine,
    server: &Client,
    file: &Path,
    mined: Mined,
    sitting: &Sitting<'_>,
) -> Result<MinedTranscript> {
    let Mined { origin, tokens, counts, unread_lines, mut frictions, mut mended } = mined;
    frictions.truncate(MOST_TROUBLES);
    mended.truncate(MOST_TROUBLES);
    let (session, id) = session_of(file, &origin);
    let agent = sitting.agent_of(&origin, &id);
    let mut troubles = Vec::new();
    for friction in &frictions {
        let Friction { signature, kind, summary, count, seconds_lost, first_at, .. } =
            friction.clone();
        let key = Digest::of_parts([session.as_bytes(), signature.as_bytes()]);
        let failing = friction.still_failing.as_ref();
        let made = failing.map(|it| nominate(engine, &agent, &summary, it, key.as_str()));
        let line = friction.evidence.first().map_or(1, |excerpt| excerpt.line);
        let finding = made.transpose()?.flatten();
        troubles.push(Trouble {
            signature,
            kind,
            summary,
            count,
            seconds_lost,
            first_at,
            line,
            finding,
        });
    }
    let transcript = full_name(file);
    let repo = project_of(&origin, sitting).map(|project| project.clone.identity());
    let request = KeepRetro {
        session,
        subagent: origin.subagent,
        transcript: transcript.clone(),
        commit: origin.commit,
        ended_at: sitting.ended_at,
        tokens,
        tool_calls: counts.calls,
        failures: counts.failures,
        emissions: counts.emissions,
        troubles,
        mended,
    };
    let mut speaker = Caller::from_environment("/".into());
    speaker.actor = agent;
    let claims = Claims { repo: repo.clone(), ..speaker.claims()? };
    let RetroKept { agent, new } = server.call_claiming(&request, &claims)?;
    let findings = request.troubles.iter().map(|trouble| trouble.finding);
    let items = frictions
        .into_iter()
        .zip(new)
        .zip(findings)
        .map(|((friction, new), finding)| FrictionView::of(friction, new, finding));
    Ok(MinedTranscript {
        items: items.collect(),
        transcript,
        agent,
        repo,
        tokens,
        tool_calls: counts.calls,
        failures: counts.failures,
        emissions: counts.emissions,
        unread_lines,
    })
}
