//! A person's rulings: `release`, `dismiss` and `retry`.

use driveby_core::{Actor, Finding, FindingId, State, Status, Step};
use driveby_store::Store;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordinator::Coordinator;
use crate::issues::waits_for_a_release;
use crate::ledger::{Ruling, advance_as, carrier, no_such_finding, now};
use crate::view::Viewer;
use crate::{Caller, Code, Command, Engine, Error, FindingView, Result};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub id: FindingId,
    pub ruling: Ruling,
    /// How many events it had when the person read it. If it has more by now, nothing is done.
    #[serde(default)]
    pub events_seen: Option<usize>,
}

impl Rule {
    pub fn new(id: FindingId, ruling: Ruling) -> Self {
        Self { id, ruling, events_seen: None }
    }

    /// A release approves one patch or one story, which must be the one that was read.
    fn must_be_as_seen(&self, store: &Store) -> Result<()> {
        let Some(seen) = self.events_seen else { return Ok(()) };
        let message = format!("{} has changed since you read it, so nothing was done", self.id);
        let changed = Error::new(Code::WrongState, message, "read it again, and then rule");
        (store.events(&self.id.to_string())?.len() == seen).then_some(()).ok_or(changed)
    }
}

impl Ruling {
    /// None for a duplicate, whose work is ruled on where it is carried.
    pub(super) fn open_on(store: &Store, finding: &Finding) -> Result<Vec<Self>> {
        if matches!(finding.status, Status::Duplicate { .. }) {
            return Ok(Vec::new());
        }
        let allows = |step| finding.clone().after(step, &Actor::engine(), now()).is_ok();
        let open = [
            (Self::Release, allows(Step::Release) || waits_for_a_release(store, finding)?),
            (Self::Retry, allows(Step::Retry)),
            (Self::Dismiss, allows(Step::Decline { why: String::new() })),
        ];
        Ok(open.into_iter().filter_map(|(ruling, is_open)| is_open.then_some(ruling)).collect())
    }
}

impl Command for Rule {
    type Response = FindingView;

    /// A ruling on a duplicate is a ruling on the finding that carries its work.
    fn execute(self, engine: &Engine, caller: &Caller) -> Result<FindingView> {
        let step = match self.ruling {
            Ruling::Release => caller.must_be_a_person("release").map(|()| Step::Release)?,
            Ruling::Dismiss => Step::Decline { why: format!("dismissed by {}", caller.actor) },
            Ruling::Retry => Step::Retry,
        };
        let store = engine.existing_store()?.ok_or_else(|| no_such_finding(self.id))?;
        let (was, ruled) = store.write(|store| {
            caller.must_see_finding(store, self.id)?;
            self.must_be_as_seen(store)?;
            let target = carrier(store, self.id)?;
            if self.ruling == Ruling::Dismiss && target.state() == State::Declined {
                return Ok((target.state(), target));
            }
            let was_a_no =
                matches!(target.state(), State::Refused | State::Declined | State::Reverted);
            if self.ruling == Ruling::Retry && was_a_no {
                caller.must_be_a_person("retry")?;
            }
            let ruled = match step {
                Step::Release => crate::issues::release(&caller.actor, store, &target),
                step => advance_as(&caller.actor, store, &target, step),
            };
            match ruled {
                Err(error) if error.code == Code::WrongState => {
                    let next = Viewer::new(store)?.view(&target)?.next;
                    Err(Error { hint: next.unwrap_or(error.hint), ..error })
                }
                ruled => Ok((target.state(), ruled?)),
            }
        })?;
        if was == State::Proposed && engine.is_served() {
            engine.await_a_round(None);
        } else if was == State::Proposed
            && let Err(fault) =
                Coordinator::new(engine).and_then(|mut it| it.withdraw_dismissed(ruled.repo))
        {
            engine.notice(&format!("its branch stays until the next run: {fault}"));
        }
        Viewer::new(store)?.view(&ruled)
    }
}
