//! `driveby feedback`.

use driveby_core::InsightId;
use driveby_core::insight::{Action, Reaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SignalStanding;
use super::context::reactions_of;
use super::insights::{find, no_such_insight};
use crate::ledger::now;
use crate::project::{Project, working_clone};
use crate::watch::{InsightView, act_on_a_yes, own_context};
use crate::{Caller, Code, Command, Engine, Error, Result};

/// A later verdict on the same insight takes the place of an earlier one.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    pub id: InsightId,
    pub verdict: Reaction,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rated {
    #[serde(flatten)]
    pub insight: InsightView,
    /// Its signal, from now on.
    pub learned: SignalStanding,
}

impl Command for Feedback {
    type Response = Rated;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Rated> {
        caller.must_be_a_person("feedback")?;
        let Self { id, verdict } = self;
        let ratings = "rate it `useful`, `noise` or `later`";
        if !Reaction::SAID.contains(&verdict) {
            return Err(Error::new(
                Code::Usage,
                format!("`{}` is inferred", verdict.name()),
                ratings,
            ));
        }
        let seat = caller.seat(engine.existing_store()?)?;
        let context = own_context(engine, caller, &seat)?;
        let developer = seat.developer;
        let snooze = engine.config()?.watch.snooze;
        let store = engine.existing_store()?.ok_or_else(|| no_such_insight(id, &developer))?;
        store.write(|store| {
            let (insight, mut notice) = find(store, id, &developer, caller)?;
            let is_an_answer = matches!(verdict, Reaction::Yes | Reaction::No);
            if is_an_answer && notice.decision.action != Action::Question {
                return Err(Error::new(
                    Code::WrongState,
                    format!("{id} is not a question"),
                    ratings,
                ));
            }
            // A yes counts as useful already, and without it the question would be open again.
            let verdict = match (notice.reaction(), verdict) {
                (Some(Reaction::Yes), Reaction::Useful) => Reaction::Yes,
                _ => verdict,
            };
            (notice.reaction, notice.snoozed_until) = (Some((verdict, now())), None);
            if verdict == Reaction::Later {
                notice.snooze(snooze.after(now()));
            }
            store.save_notice(&notice)?;
            if verdict == Reaction::Yes
                && insight.finding.is_none()
                && insight.withdrawn_at.is_none()
                && let Some(repo) = store.repo(insight.repo)?
            {
                act_on_a_yes(
                    store,
                    &Project::of(working_clone(&repo)?)?,
                    engine.config()?,
                    insight,
                )?;
            }
            let (insight, notice) = find(store, id, &developer, caller)?;
            let reactions = reactions_of(store, &developer, caller)?;
            let learned = SignalStanding::of(&insight.seen.signal, &context, &reactions);
            Ok(Rated { insight: InsightView::of(&insight, &notice, caller), learned })
        })
    }
}
