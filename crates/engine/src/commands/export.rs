//! `driveby store export`: the audit log, a page at a time.

use driveby_core::Timestamp;
use driveby_store::Logged;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::moment;
use crate::{Caller, Code, Command, Engine, Error, EventView, Result};

const PAGE: u32 = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    /// The id of the last event that the caller has.
    pub after: u64,
    /// A date or a time. With no zone it is in UTC.
    pub since: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LogPage {
    /// Oldest first, and at most 1,000.
    pub events: Vec<LoggedEvent>,
    /// The `after` of the next page, unless this is the last.
    pub next: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoggedEvent {
    pub id: u64,
    /// A record's id, or what else it is about.
    pub subject: String,
    #[serde(flatten)]
    pub event: EventView,
}

impl Command for Export {
    type Response = LogPage;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<LogPage> {
        caller.must_rule_over_all("store export")?;
        let since = self.since.as_deref().map_or(Ok(Timestamp(i64::MIN)), |text| {
            moment(text.trim()).ok_or_else(|| {
                let hint = "give a date such as 2027-01-31, or a time such as 2027-01-31T14:00Z";
                Error::new(Code::Usage, format!("--since {text:?} is no date or time"), hint)
            })
        })?;
        let Some(store) = engine.existing_store()? else { return Ok(LogPage::default()) };
        let logged = store.log_after(self.after.try_into().unwrap_or(i64::MAX), since, PAGE)?;
        let view = |Logged { id, subject, event }| LoggedEvent {
            id: id.unsigned_abs(),
            subject,
            event: event.into(),
        };
        let events: Vec<_> = logged.into_iter().map(view).collect();
        Ok(LogPage { next: events.get(PAGE as usize - 1).map(|last| last.id), events })
    }
}
