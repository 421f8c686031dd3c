//! The issues that we file, from the stored intent until they are closed.

use driveby_core::{
    Actor, Digest, EventKind, Filed, Filing, FilingId, Finding, Source, Stage, State, Step,
    Timestamp, Topic,
};
use driveby_forge::{ForgeError, Issue, IssueFilter, Marker, Post, Resolution};
use driveby_store::{Stored, Transaction};

use super::desk::{Desk, Sight, each};
use super::glance::{batches, holds_back, is_opinion_to_file, members, waiting_members};
use super::{LABEL, awaits_a_glance, words};
use crate::intake::paused_nominators;
use crate::ledger::{advance, advance_as, event, now};
use crate::{Code, Error, Result, autonomy};

const SWITCHED_OFF: &str = "the repository has issues switched off";

impl Desk<'_> {
    /// Those that are filed come first, since each that is cleared makes room for another.
    pub(super) fn follow_filings(&self) -> Result<()> {
        let filings = self.store.unfinished_filings(self.repo)?;
        let followed = each(&filings, |filing| match &filing.filed {
            Some(filed) => self.follow_filed(filing, filed),
            None => Ok(()),
        });
        followed.and(self.file_what_waits())
    }

    fn file_what_waits(&self) -> Result<()> {
        self.intend_the_promoted()?;
        loop {
            self.store.write(|store| self.intend(store))?;
            let mut unfiled = self.store.unfinished_filings(self.repo)?;
            unfiled.retain(|filing| filing.filed.is_none());
            each(&unfiled, |filing| self.file(filing))?;
            // Where the operator has set no wait, an issue makes room as soon as it is filed.
            let mut has_made_room = false;
            for filing in self.store.unfinished_filings(self.repo)? {
                if let Some(filed) = filing.filed.as_ref().filter(|filed| filed.due <= filed.at)
                    && unfiled.iter().any(|it| it.id == filing.id)
                {
                    self.follow_filed(&filing, filed)?;
                    has_made_room = true;
                }
            }
            if !has_made_room {
                return Ok(());
            }
        }
    }

    fn intend(&self, store: &Transaction<'_>) -> Result<()> {
        let filings = store.unfinished_filings(self.repo)?;
        let waiting = filings.iter().filter(|filing| filing.holds_back_its_members()).count();
        let room = (self.limits.open_proposals as usize).saturating_sub(waiting);
        let mut queued = store.findings(self.repo, &[State::Queued])?;
        queued.retain(|it| {
            it.source != Source::Gossip && !filings.iter().any(|filing| holds_back(filing, it.id))
        });
        if room > 0 && !queued.is_empty() {
            let modes = autonomy::modes(self.engine, self.project)?;
            let unseen =
                queued.iter().map(|it| &it.record).filter(|it| awaits_a_glance(it, &modes));
            for (class, batch) in batches(unseen, self.limits, room) {
                let filing =
                    self.store_intent(store, Topic::Fixes(class), &batch, Stage::Waiting)?;
                for member in members(store, &filing)? {
                    advance(store, &member, Step::File(None))?;
                }
            }
        }
        let paused = paused_nominators(store)?;
        for opinion in store.findings(self.repo, &[State::Opinion])? {
            if is_opinion_to_file(&opinion, &paused)
                && !filings.iter().any(|filing| filing.members.contains(&opinion.id))
            {
                self.store_intent(store, Topic::Opinion, &[&opinion.record], Stage::Waiting)?;
            }
        }
        Ok(())
    }

    pub(super) fn store_intent(
        &self,
        store: &Transaction<'_>,
        topic: Topic,
        members: &[&Finding],
        stage: Stage,
    ) -> Result<Stored<Filing>> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(Error::fault)?;
        let new = |id| Filing {
            id: FilingId(id),
            repo: self.repo,
            key: Digest::of(&key),
            topic,
            members: members.iter().map(|member| member.id).collect(),
            filed: None,
            obstacle: None,
            stage,
        };
        Ok(store.insert(new, &event(&Actor::engine(), EventKind::Started, ""))?)
    }

    fn file(&self, filing: &Filing) -> Result<()> {
        let (tracker, marker) = (self.link.tracker(), self.marker_of(filing));
        let look = || -> Result<Option<Issue>, ForgeError> {
            let ours = IssueFilter { author: Some(tracker.me()?), ..IssueFilter::default() };
            Ok(tracker.issues(&ours)?.into_iter().find(|issue| marker.ends(&issue.body)))
        };
        let is_wanted = match filing.topic {
            Topic::Fixes(_) => !waiting_members(self.store, filing)?.is_empty(),
            Topic::Gossip => self.ending_of_the_promoted(filing)?.is_none(),
            Topic::Opinion => {
                members(self.store, filing)?.iter().all(|it| it.state() == State::Opinion)
            }
        };
        // One that may have been sent is seen through, so that no issue is left with nobody to close it.
        let may_exist = || -> Result<bool> {
            Ok(self.store.intent(marker.as_str())?.is_some() || look()?.is_some())
        };
        if !(is_wanted || (self.has_issues()? && may_exist()?)) {
            return self.amend(filing, |_, filing| finish(filing));
        }
        if !self.has_issues()? {
            return self.note_obstacle(filing, SWITCHED_OFF);
        }
        let at = now();
        let post = self.post(filing, self.due(at)?)?;
        let labels: &[&str] = if filing.topic == Topic::Opinion { &[] } else { &[LABEL] };
        let what = format!("file an issue: {}", post.title);
        let issue =
            match self.link.once(&marker, &what, look, || tracker.create_issue(&post, labels)) {
                Ok(Some(issue)) => issue,
                Ok(None) => return Ok(()),
                Err(error) if error.code == Code::NoAccess => {
                    return self.note_obstacle(filing, &error.message);
                }
                Err(error) => return Err(error),
            };
        let (link, labelled, shown) =
            (issue.link.clone(), issue.has_label(LABEL), digest(&issue.body));
        let filed = Filed { link, at, due: self.due(at)?, labelled, shown };
        self.amend(filing, |store, filing| {
            for member in members(store, filing)? {
                advance(store, &member, Step::File(Some(issue.link.clone())))?;
            }
            (filing.filed, filing.obstacle) = (Some(filed), None);
            if filing.topic == Topic::Opinion { finish(filing) } else { Ok(()) }
        })
    }

    fn note_obstacle(&self, filing: &Filing, obstacle: &str) -> Result<()> {
        if filing.obstacle.as_deref() == Some(obstacle) {
            return Ok(());
        }
        let ids: Vec<_> = filing.members.iter().map(ToString::to_string).collect();
        self.engine.notice(&format!("cannot file an issue for {}: {obstacle}", ids.join(", ")));
        self.amend(filing, |_, filing| {
            filing.obstacle = Some(obstacle.into());
            Ok(())
        })
    }

    fn follow_filed(&self, filing: &Filing, filed: &Filed) -> Result<()> {
        let (key, due) = (&filed.link.key, self.due(filed.at)?);
        let is_released = matches!(filing.stage, Stage::Released { .. });
        let is_due = is_released || (filing.stage == Stage::Waiting && now() >= due);
        let sight = match self.look_at(key)? {
            Sight::Seen(_) if is_due => self.look_afresh(key)?,
            sight => sight,
        };
        if filing.topic == Topic::Gossip && self.note_if_done(filing, filed, &sight)? {
            return self.amend(filing, |_, filing| finish(filing));
        }
        if let Some(what) = sight.withdrawal(filed.labelled) {
            return self.decline(filing, format!("its issue {key} {what}"));
        }
        if let Sight::Confidential = sight {
            // Time clears nothing, but one that holds nothing back must make room for others.
            let is_spent =
                filing.stage == Stage::Waiting && waiting_members(self.store, filing)?.is_empty();
            return if is_released || is_spent { self.clear(filing, filed) } else { Ok(()) };
        }
        if let Sight::Hidden = sight {
            // Nobody can glance at it, so time alone clears nothing.
            return match filing.stage {
                Stage::Released { .. } => self.clear(filing, filed),
                Stage::Waiting => self.note_obstacle(filing, SWITCHED_OFF),
                _ => Ok(()),
            };
        }
        if is_due {
            self.clear(filing, filed)?;
        }
        let stage = if is_due { Stage::Cleared } else { filing.stage.clone() };
        let states: Vec<_> = members(self.store, filing)?.iter().map(|it| it.state()).collect();
        let post = self.post(&Filing { stage, ..filing.clone() }, due)?;
        let tracker = self.link.tracker();
        let shown = digest(&post.body);
        if shown != filed.shown {
            let edit = || tracker.edit_issue(key, &post);
            if self.link.write(&format!("bring issue {key} up to date"), edit)?.is_none() {
                return Ok(());
            }
        }
        let current = Filed { due, shown, ..filed.clone() };
        if current != *filed || filing.obstacle.is_some() {
            self.amend(filing, |_, filing| {
                (filing.filed, filing.obstacle) = (Some(current), None);
                Ok(())
            })?;
        }
        let ending = match filing.topic {
            Topic::Gossip => self.ending_of_the_promoted(filing)?,
            _ => ending(&states),
        };
        let Some(resolution) = ending else { return Ok(()) };
        let close = || tracker.close_issue(key, resolution);
        match self.link.write(&format!("close issue {key}"), close)? {
            Some(()) => self.amend(filing, |_, filing| finish(filing)),
            None => Ok(()),
        }
    }

    fn clear(&self, filing: &Filing, filed: &Filed) -> Result<()> {
        self.amend(filing, |store, filing| {
            let (by, why) = match std::mem::replace(&mut filing.stage, Stage::Cleared) {
                Stage::Released { by } => (by, format!("a person released {}", filed.link.key)),
                _ => (Actor::engine(), format!("nobody has closed {} in time", filed.link.key)),
            };
            for member in waiting_members(store, filing)? {
                advance_as(&by, store, &member, Step::Clear { why: why.clone() })?;
            }
            Ok(())
        })
    }

    /// A member whose pull request is merged already is left to be seen landing.
    fn decline(&self, filing: &Filing, why: String) -> Result<()> {
        let mut spared = Vec::new();
        for member in members(self.store, filing)? {
            if self.is_about_to_land(&member)? {
                spared.push(member.id);
            }
        }
        self.amend(filing, |store, filing| {
            for member in members(store, filing)? {
                if is_declinable(&member) && !spared.contains(&member.id) {
                    advance(store, &member, Step::Decline { why: why.clone() })?;
                }
            }
            finish(filing)
        })
    }

    /// Changes the filing as it is stored now, since `release` may have come in between.
    fn amend(
        &self,
        filing: &Filing,
        change: impl FnOnce(&Transaction<'_>, &mut Filing) -> Result<()>,
    ) -> Result<()> {
        self.store.write(|store| {
            let Some(old) = store.filing(filing.id)? else { return Ok(()) };
            let mut new = old.record.clone();
            change(store, &mut new)?;
            let is_finished = new.stage == Stage::Finished;
            let kind = if is_finished { EventKind::Finished } else { EventKind::Settled };
            store.swap(&old, new, &event(&Actor::engine(), kind, ""))?;
            Ok(())
        })
    }

    fn due(&self, filed_at: Timestamp) -> Result<Timestamp> {
        Ok(self.engine.config()?.timing.glance.after(filed_at))
    }

    fn marker_of(&self, filing: &Filing) -> Marker {
        self.link.marker("issue", [filing.key.as_str()])
    }

    fn post(&self, filing: &Filing, due: Timestamp) -> Result<Post> {
        let mut entries = Vec::new();
        for member in members(self.store, filing)? {
            entries
                .push(words::Entry { pull: self.pull_mention(&member)?, finding: member.record });
        }
        let [first, others @ ..] = &entries[..] else {
            return Err(Error::fault(format!("filing {} has no member", filing.id)));
        };
        let due = filing.holds_back_its_members().then_some(due);
        let post = match filing.topic {
            Topic::Gossip => super::promoted::post(first, due),
            Topic::Opinion => words::opinion(&first.finding),
            Topic::Fixes(class) => words::fixes(class, first, others, due),
        };
        Ok(Post { body: self.marker_of(filing).after(&post.body), ..post })
    }
}

fn ending(members: &[State]) -> Option<Resolution> {
    let is_done = members.iter().any(|state| matches!(state, State::Landed | State::Obsolete));
    let resolution = if is_done { Resolution::Done } else { Resolution::NotPlanned };
    (!members.iter().any(|state| state.is_unfinished())).then_some(resolution)
}

fn finish(filing: &mut Filing) -> Result<()> {
    filing.stage = Stage::Finished;
    Ok(())
}

/// The issue of a promoted cluster outlasts a fix that has come to nothing, and so does its no.
fn is_declinable(member: &Finding) -> bool {
    let has_stalled = matches!(member.state(), State::Bounced | State::Refused | State::Duplicate);
    member.state().is_unfinished() || (member.source == Source::Gossip && has_stalled)
}

fn digest(body: &str) -> Digest {
    Digest::of(body.trim().as_bytes())
}
