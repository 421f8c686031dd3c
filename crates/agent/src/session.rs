//! How a run ended.

use driveby_core::AgentRun;
use driveby_sandbox::{Account, Broker, End, Fault, Finished, Stop};

use crate::harness::Report;
use crate::text::{shortened, visible, without_colours};
use crate::{Agent, Backend, NoVerdict};

const REMARK_BYTES: usize = 2 << 10;

/// A run whose answer has an agreed form.
pub(crate) type Answered<T> = Result<Session<Result<T, NoVerdict>>, Fault>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session<T> {
    pub end: SessionEnd<T>,
    pub run: AgentRun,
    /// Readable and redacted; at most 64 KiB.
    pub transcript: String,
}

/// Its text is redacted and short, but may be the agent's own: it is data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionEnd<T> {
    Done(T),
    /// The run met a limit, or the program failed. Whatever it left in the checkout is unfinished.
    Stopped(String),
    /// The model could not be used, which says nothing about the task.
    Outage(String),
}

/// `None` if the run came to its own end. Only the broker can declare an outage, since code in the
/// sandbox could otherwise pause all model work by printing an error.
pub(crate) fn interruption<T>(
    agent: &Agent,
    account: &Account,
    finished: &Finished,
    report: &Report,
    broker: &Broker,
) -> Option<SessionEnd<T>> {
    let name = agent.backend.name();
    let why = match (&account.stopped, finished.end) {
        (Some(_), _) if agent.upstream.is_none() => {
            format!("{name} called a model, but no upstream is configured for it")
        }
        (Some(Stop::Outage(why)), _) => return Some(SessionEnd::Outage(remark(why, broker))),
        // Claude Code answers a 400 by trying again without one feature after another.
        (Some(Stop::OutOfCalls), _) if account.calls > 0 && account.tokens.total() == 0 => {
            format!("the model's provider rejected all {} calls by {name}", account.calls)
        }
        (Some(Stop::OutOfCalls), _) => format!("{name} reached its limit of {} turns", agent.turns),
        (Some(Stop::OutOfTokens), _) => format!("{name} reached its limit on tokens"),
        (None, End::TimedOut) => format!("{name} reached its time limit of {:?}", agent.timeout),
        (None, End::OverLimit(limit)) => format!("{name} reached the sandbox's limit on {limit}"),
        (None, End::Signalled(signal)) => format!("{name} was ended by signal {signal}"),
        (None, End::Exited(code)) => match &report.failure {
            Some(why) if code == 0 || !report.transcript.is_empty() => {
                format!("{name} failed: {why}")
            }
            _ if code != 0 => format!("{name} exited with {code}\n{}", finished.output),
            _ if account.calls == 0 && !matches!(agent.backend, Backend::Command(_)) => {
                format!("{name} ended without calling the model")
            }
            _ => return None,
        },
    };
    Some(SessionEnd::Stopped(remark(&why, broker)))
}

/// Text from a run, fit to be stored and shown as a reason.
pub(crate) fn remark(text: &str, broker: &Broker) -> String {
    shortened(without_secrets(text, broker).trim(), REMARK_BYTES).into_owned()
}

/// Comes before any shortening, which could cut a secret out of its recognisable shape.
pub(crate) fn without_secrets(text: &str, broker: &Broker) -> String {
    visible(&driveby_spool::redact(&broker.scrub(&without_colours(text))))
}
