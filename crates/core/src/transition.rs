//! A finding's life cycle: every change of status is one [`Step`], and each gives one [`Event`].

use crate::{
    Actor, AttemptId, Class, CommitId, Event, EventKind, Finding, FindingId, Glance, Hold, Inquiry,
    Investigation, IssueLink, Location, Patch, Proof, ProposalId, State, Status, Timestamp, Triage,
    TriageVerdict,
};

#[derive(Clone, Debug)]
pub enum Step {
    Second(Actor),
    Admit,
    /// Its nominator has been paused, so it gives up its place.
    Defer,
    /// It is to wait for a glance. The issue is `None` until that is known to exist.
    File(Option<IssueLink>),
    /// It need not wait for a glance, or no longer.
    Clear {
        why: String,
    },
    Start(AttemptId),
    Triage(Box<Triage>),
    /// `class` is the one that its check expects.
    Investigate {
        investigation: Box<Investigation>,
        class: Option<Class>,
    },
    /// The story has changed, so all that was made of it is void.
    Retell(Box<Inquiry>),
    /// Its proven patch has to wait.
    Shelve {
        why: String,
        patch: Patch,
    },
    LinkToIssue(IssueLink),
    /// Its check fails on `on`, where the defect stands at `location`.
    Reproduce {
        on: CommitId,
        location: Location,
        output: Option<String>,
    },
    Prove(Box<Proof>),
    /// A fix was tried and did not hold. This is what uses up attempts.
    Fail {
        why: String,
        output: Option<String>,
        allowed: u32,
    },
    /// Back in line through no fault of its own.
    Requeue {
        why: String,
    },
    Link(FindingId),
    /// The finding that carried this duplicate's work has come to nothing.
    Unlink,
    Bounce {
        why: String,
        advice: Option<String>,
        output: Option<String>,
    },
    Hold {
        hold: Hold,
        output: Option<String>,
    },
    Refuse {
        why: String,
        diff: Option<String>,
    },
    Propose {
        proposal: ProposalId,
        branch: String,
    },
    Land {
        on: CommitId,
    },
    /// `why` names the commit that undid it, where one did.
    Revert {
        why: String,
    },
    Decline {
        why: String,
    },
    Obsolete {
        why: String,
    },
    /// The words that asked for it no longer stand. Unlike a no, this keeps nothing out.
    Supersede {
        why: String,
    },
    Release,
    Retry,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{id} is {state}, and cannot be {verb}")]
pub struct Disallowed {
    pub id: FindingId,
    pub state: State,
    verb: String,
}

impl Step {
    fn kind(&self) -> EventKind {
        match self {
            Self::Second(_) => EventKind::Seconded,
            Self::Admit => EventKind::Admitted,
            Self::Defer => EventKind::Deferred,
            Self::File(_) => EventKind::Filed,
            Self::Clear { .. } => EventKind::Cleared,
            Self::Start(_) => EventKind::Started,
            Self::Triage(_) => EventKind::Triaged,
            Self::Investigate { .. } => EventKind::Investigated,
            Self::Retell(_) => EventKind::Retold,
            Self::Shelve { .. } => EventKind::Shelved,
            Self::Reproduce { .. } => EventKind::Reproduced,
            Self::Prove(_) => EventKind::Proved,
            Self::Fail { .. } => EventKind::Failed,
            Self::Requeue { .. } => EventKind::Requeued,
            Self::Link(_) | Self::LinkToIssue(_) => EventKind::Linked,
            Self::Unlink => EventKind::Unlinked,
            Self::Bounce { .. } => EventKind::Bounced,
            Self::Hold { .. } => EventKind::Held,
            Self::Refuse { .. } => EventKind::Refused,
            Self::Propose { .. } => EventKind::Proposed,
            Self::Land { .. } => EventKind::Landed,
            Self::Revert { .. } => EventKind::Reverted,
            Self::Decline { .. } => EventKind::Declined,
            Self::Obsolete { .. } | Self::Supersede { .. } => EventKind::Obsoleted,
            Self::Release => EventKind::Released,
            Self::Retry => EventKind::Retried,
        }
    }

    fn is_allowed(&self, finding: &Finding) -> bool {
        use State::*;
        let state = finding.state();
        let is_a_story = finding.inquiry.is_some();
        // Rules and rulings stop a story between its attempts too.
        let is_in_hand = state == Working || (state == Queued && is_a_story);
        match self {
            Self::Second(_) | Self::File(_) | Self::Clear { .. } => true,
            Self::Admit => state == New,
            Self::Link(_) | Self::LinkToIssue(_) => state == New || is_in_hand,
            Self::Triage(_) | Self::Investigate { .. } => state == Working && is_a_story,
            // A proven fix is about to be proposed.
            Self::Retell(_) if state == Working && finding.proof.is_some() => false,
            Self::Retell(_) => is_a_story && state.takes_new_words(),
            Self::Start(_) | Self::Defer => state == Queued,
            Self::Reproduce { .. } => matches!(state, Working | Held | Proposed),
            Self::Prove(_) => matches!(state, Working | Proposed),
            Self::Fail { .. } | Self::Shelve { .. } => state == Working,
            Self::Hold { .. } => is_in_hand,
            Self::Refuse { .. } => is_in_hand || state == Proposed,
            Self::Requeue { .. } => matches!(state, Working | Proposed),
            Self::Unlink => state == Duplicate,
            Self::Bounce { .. } => matches!(state, New | Queued | Working | Duplicate),
            // A person may reopen the pull request that they closed.
            Self::Propose { .. } => matches!(state, Working | Declined) && finding.proof.is_some(),
            Self::Land { .. } => state == Proposed,
            Self::Revert { .. } => state == Landed,
            Self::Decline { .. } => !matches!(state, Landed | Reverted | Declined | Obsolete),
            Self::Obsolete { .. } => matches!(state, Working | Held | Proposed),
            Self::Supersede { .. } => state.is_unfinished() || state == Duplicate,
            Self::Release => match &finding.status {
                Status::Held { hold: Hold::Sensitive { releasable, .. } } => *releasable,
                Status::Held { hold: Hold::ForAPerson { cause, .. } } => cause.is_releasable(),
                _ => state == New,
            },
            Self::Retry => {
                let has_stopped =
                    matches!(state, Bounced | Held | Refused | Declined | Reverted | Obsolete);
                (finding.check.is_some() || is_a_story)
                    && (has_stopped || matches!(finding.status, Status::Reported { .. }))
            }
        }
    }

    fn detail(&self, finding: &Finding) -> String {
        match self {
            Self::Second(actor) => format!("by {actor}"),
            Self::Start(attempt) => format!("attempt {attempt}"),
            Self::Reproduce { on, .. } => format!("its check fails on {}", on.short()),
            Self::Prove(proof) => {
                let Proof { patch_digest, gate, .. } = &**proof;
                format!("patch {} is {} ({})", patch_digest.short(), gate.verdict, gate.class)
            }
            Self::File(Some(issue)) => format!("as {}", issue.key),
            Self::Fail { why, .. } | Self::Requeue { why } | Self::Clear { why } => why.clone(),
            Self::Triage(triage) => format!("{}: {}", triage.verdict.name(), triage.reason),
            Self::Investigate { investigation, .. } => investigation.root_cause.clone(),
            Self::Shelve { why, .. } => why.clone(),
            Self::Propose { branch, .. } => branch.clone(),
            Self::Land { on } => format!("the default branch has it at {}", on.short()),
            Self::Release => match &finding.status {
                Status::Held { hold: Hold::Sensitive { patch, .. } } => {
                    format!("patch {}", patch.digest().short())
                }
                Status::Held { hold } => format!("though {}", hold.why()),
                _ => "past the hourly limits".into(),
            },
            _ => String::new(),
        }
    }
}

impl Finding {
    /// The finding after `step`, and the event to store with it.
    pub fn after(
        mut self,
        step: Step,
        by: &Actor,
        at: Timestamp,
    ) -> Result<(Self, Event), Disallowed> {
        let kind = step.kind();
        if !step.is_allowed(&self) {
            return Err(Disallowed { id: self.id, state: self.state(), verb: kind.to_string() });
        }
        let mut detail = step.detail(&self);
        if let Some(status) = self.take(step, at) {
            self.status = status;
        }
        if detail.is_empty() {
            detail = self.status.reason().unwrap_or_default();
        }
        Ok((self, Event { at, by: by.clone(), kind, detail }))
    }

    /// Records what the step brings, and gives the new status if that changes.
    fn take(&mut self, step: Step, at: Timestamp) -> Option<Status> {
        let approved = self.status.approved_patch().cloned();
        Some(match step {
            Step::Second(actor) => {
                if self.nominators().all(|known| known.account() != actor.account()) {
                    self.seconders.push(actor);
                }
                return None;
            }
            Step::File(issue) => {
                if self.glance == Glance::Unasked {
                    self.glance = Glance::Asked;
                }
                self.issue = issue;
                return None;
            }
            Step::Clear { .. } => {
                self.glance = Glance::Given;
                return None;
            }
            Step::Reproduce { on, location, output } => {
                (self.fails_on, self.location) = (Some(on), Some(location));
                self.output = output.or(self.output.take());
                return None;
            }
            Step::Prove(proof) => {
                (self.class, self.proof) = (Some(proof.gate.class), Some(*proof));
                return None;
            }
            Step::Admit | Step::Release => {
                self.admitted_at.get_or_insert(at);
                match &self.status {
                    Status::Held { hold: Hold::Sensitive { patch, .. } } => {
                        Status::Queued { approved: Some(patch.clone()) }
                    }
                    Status::Held { hold: Hold::ForAPerson { cause, .. } } => {
                        self.inquiry.iter_mut().for_each(|it| it.waive(cause));
                        self.hold_for_a_diagnosis()
                            .map_or(Status::Queued { approved: None }, |hold| Status::Held { hold })
                    }
                    _ => Status::Queued { approved: None },
                }
            }
            Step::Start(attempt) => {
                self.last_attempt = Some(attempt);
                // A released patch keeps its proof, which says who made it.
                self.proof.take_if(|_| approved.is_none());
                Status::Working { attempt, approved }
            }
            Step::Fail { why, output, allowed } => {
                self.failed_attempts += 1;
                self.output = output;
                if self.failed_attempts < allowed {
                    return Some(Status::Queued { approved });
                }
                let why = format!("{why}; no attempts are left of {allowed}");
                Status::Held { hold: Hold::OutOfAttempts { why } }
            }
            Step::Triage(triage) => {
                let inquiry = self.inquiry.as_mut()?;
                if let TriageVerdict::Hold { concern } = triage.verdict {
                    inquiry.note_concern(concern, &triage.reason);
                }
                inquiry.triage = Some(*triage);
                Status::Queued { approved: None }
            }
            Step::Investigate { investigation, class } => {
                self.take_up(*investigation, class);
                Status::Queued { approved: None }
            }
            Step::Retell(mut inquiry) => {
                inquiry.raised = self.inquiry.take().map(|it| it.raised).unwrap_or_default();
                self.claim.clone_from(&inquiry.story.title);
                self.inquiry = Some(inquiry);
                self.begin_afresh();
                Status::Queued { approved: None }
            }
            Step::Shelve { patch, .. } => Status::Queued { approved: Some(patch) },
            Step::LinkToIssue(issue) => Status::Reported { issue },
            Step::Requeue { .. } => Status::Queued { approved },
            Step::Link(of) => Status::Duplicate { of },
            Step::Unlink | Step::Defer => {
                self.forget_the_inquiry();
                self.admitted_at = None;
                Status::New
            }
            Step::Bounce { why, advice, output } => {
                self.output = output;
                Status::Bounced { why, advice }
            }
            Step::Hold { hold, output } => {
                self.output = output.or(self.output.take());
                Status::Held { hold }
            }
            Step::Refuse { why, diff } => {
                self.output = diff;
                Status::Refused { why }
            }
            Step::Propose { proposal, branch } => Status::Proposed { proposal, branch },
            Step::Land { on } => match self.status.clone() {
                Status::Proposed { proposal, branch } => Status::Landed { proposal, branch, on },
                _ => return None,
            },
            Step::Revert { why } => Status::Reverted { why },
            Step::Decline { why } => Status::Declined { why },
            Step::Obsolete { why } | Step::Supersede { why } => Status::Obsolete { why },
            Step::Retry => {
                // Only a person takes back a no, so nobody need be asked again.
                if matches!(self.state(), State::Declined | State::Reverted) {
                    self.glance = Glance::Given;
                }
                self.begin_afresh();
                Status::Queued { approved: None }
            }
        })
    }
}

#[cfg(test)]
pub(crate) mod tests;
