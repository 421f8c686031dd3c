//! The agents of one attempt: what they may still spend, and what they have said.

use std::cell::{Cell, RefCell};
use std::fmt::Write as _;

use driveby_agent::{Agent, Session, SessionEnd};
use driveby_core::{AgentRun, Hold, Role, Tokens};

use crate::{Fault, Interruption, Report, Setback};

/// So much of an attempt's transcripts is kept.
const MAX_TRANSCRIPT_BYTES: usize = 256 << 10;

/// A role as the operator has configured it.
#[derive(Clone, Debug, Default)]
pub enum Staffing {
    #[default]
    Nobody,
    Ready(Box<Agent>),
    /// Configured, but its program or its key is missing.
    Unready {
        why: String,
        remedy: String,
    },
}

impl Staffing {
    pub(crate) fn is_configured(&self) -> bool {
        !matches!(self, Self::Nobody)
    }

    /// For work that cannot go on without this role.
    pub(crate) fn required(&self, role: Role) -> Result<&Agent, Setback> {
        let role = role.name();
        self.agent()?.ok_or_else(|| {
            let why = format!("no {role} is configured");
            let remedy = format!("set `agent` or `[agents.{role}]` in config.toml");
            Setback::held(Hold::CannotRun { why, remedy }, None)
        })
    }

    pub(crate) fn agent(&self) -> Result<Option<&Agent>, Setback> {
        match self {
            Self::Nobody => Ok(None),
            Self::Ready(agent) => Ok(Some(agent)),
            Self::Unready { why, remedy } => {
                let hold = Hold::CannotRun { why: why.clone(), remedy: remedy.clone() };
                Err(Setback::held(hold, None))
            }
        }
    }
}

/// A session that ended with an answer, or with the reason why it was stopped.
pub(crate) type Answer<T> = (Result<T, String>, AgentRun);

#[derive(Default)]
pub(crate) struct Meter {
    spent: Cell<Tokens>,
    transcript: RefCell<String>,
}

impl Meter {
    pub(crate) fn left_of(&self, reserved: u64) -> u64 {
        reserved.saturating_sub(self.spent.get().total())
    }

    /// An outage is no result, so it ends the whole attempt.
    pub(crate) fn record<T>(&self, title: &str, session: Session<T>) -> Result<Answer<T>, Fault> {
        let mut spent = self.spent.get();
        spent += session.run.tokens;
        self.spent.set(spent);
        let mut transcript = self.transcript.borrow_mut();
        if transcript.len() < MAX_TRANSCRIPT_BYTES {
            let _ = writeln!(transcript, "== {title} ==\n{}", session.transcript.trim_end());
        }
        match session.end {
            SessionEnd::Done(answer) => Ok((Ok(answer), session.run)),
            SessionEnd::Stopped(why) => Ok((Err(why), session.run)),
            SessionEnd::Outage(why) => Err(Fault::Outage(why)),
        }
    }

    /// Tokens that were spent before a fault must still be charged, so such a fault is reported too.
    pub(crate) fn close(&self, result: Result<Report, Fault>) -> Result<Report, Fault> {
        let spent = self.spent.get();
        let interrupted = |by| Report { interrupted: Some(by), ..Report::default() };
        let report = match result {
            Ok(report) => report,
            Err(Fault::Outage(why)) => interrupted(Interruption::Outage(why)),
            Err(fault) if spent.total() > 0 => interrupted(Interruption::Fault(fault.to_string())),
            Err(fault) => return Err(fault),
        };
        Ok(Report { spent, transcript: self.transcript.take(), ..report })
    }
}
