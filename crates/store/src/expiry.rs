//! Removing what has grown old, a batch at a time. The caller says what is old.

use driveby_core::{Attempt, Event, Finding, State, Timestamp};

use crate::sql::{HOUR, json, list, list_of_states};
use crate::{Record, Store, StoreError, Transaction};

type Result<T> = std::result::Result<T, StoreError>;

const HORIZON: &str = "marks expired before";
const DUE: &str = "expiry due";

/// Besides lines of gossip, whose clusters have to be kept in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Perishable {
    /// Only those that were given a time. See [`Store::too_old_before`].
    DeliveryMarks,
    /// Who was at work. How many were is kept.
    Activity,
    RetroItems,
    /// But for those of findings that wait for a person.
    Transcripts,
    SideTranscripts,
    /// The last output of a finding in one of these states, counted from its last event.
    CheckLogs(&'static [State]),
}

impl Store {
    /// What is said to be from before this time is not taken in, since a repeat could not be told.
    pub fn too_old_before(&self) -> Result<Timestamp> {
        self.time_called(HORIZON)
    }

    pub fn expiry_due(&self) -> Result<Timestamp> {
        self.time_called(DUE)
    }

    fn time_called(&self, name: &str) -> Result<Timestamp> {
        let sql = "SELECT coalesce(max(last), $2) FROM counters WHERE name = $1";
        self.number(sql, &[name.into(), i64::MIN.into()]).map(Timestamp)
    }

    pub fn count_older(&self, what: Perishable, before: Timestamp) -> Result<u64> {
        let (table, _, condition) = self.older(what, before)?;
        let sql = format!("SELECT count(*) FROM {table} WHERE {condition}");
        self.number(&sql, &[]).map(i64::unsigned_abs)
    }

    /// A table, its key, and the condition that its old rows meet.
    fn older(&self, what: Perishable, Timestamp(at): Timestamp) -> Result<(&str, &str, String)> {
        // Inside a JSON string a quote is escaped, so these patterns can only match a field.
        Ok(match what {
            Perishable::DeliveryMarks => ("deliveries", "name", format!("at < {at}")),
            Perishable::Activity => {
                ("activity", "hour, token, agent", format!("hour < {}", at / HOUR))
            }
            Perishable::RetroItems => ("retro_items", "name", format!("at < {at}")),
            Perishable::SideTranscripts => {
                ("side_runs", "id", format!("started_at < {at} AND transcript <> ''"))
            }
            Perishable::Transcripts => {
                let awaited = self.select::<Finding>("state IN ('held', 'proposed')", &[])?;
                let kept = list(awaited.iter().filter_map(|it| Some(it.last_attempt?.0)));
                let condition = format!(
                    r#"started_at < {at} AND running = 0 AND id NOT IN ({kept})
                       AND body NOT LIKE '%"transcript":""%'"#
                );
                ("attempts", "id", condition)
            }
            Perishable::CheckLogs(states) => {
                let condition = format!(
                    r#"state IN ({}) AND noticed_at < {at} AND body LIKE '%"output":"%","proof":%'
                       AND (SELECT max(at) FROM events
                            WHERE subject = 'f' || CAST(findings.id AS TEXT)) < {at}"#,
                    list_of_states(states)
                );
                ("findings", "id", condition)
            }
        })
    }
}

impl Transaction<'_> {
    /// Says how many it has removed.
    pub fn expire(&self, what: Perishable, before: Timestamp, most: u32) -> Result<u64> {
        let (table, key, condition) = self.older(what, before)?;
        let batch =
            format!("({key}) IN (SELECT {key} FROM {table} WHERE {condition} LIMIT {most})");
        let change = match what {
            Perishable::Transcripts => {
                return self.blank(&batch, |it: &mut Attempt| it.transcript.clear());
            }
            Perishable::CheckLogs(_) => {
                return self.blank(&batch, |it: &mut Finding| it.output = None);
            }
            Perishable::SideTranscripts => format!("UPDATE {table} SET transcript = ''"),
            _ => format!("DELETE FROM {table}"),
        };
        let just_after = match what {
            Perishable::DeliveryMarks => "at + 1".into(),
            Perishable::Activity => format!("(hour + 1) * {HOUR}"),
            _ => "NULL".into(),
        };
        let sql = format!("{change} WHERE {batch} RETURNING {just_after}");
        let gone = self.connection.query(&sql, &[])?;
        // Not `before`, which a wrong clock could put far ahead of all that is yet to come.
        if let Some(horizon) = gone.iter().filter_map(|row| row.int(0).ok()).max() {
            self.set_counter(HORIZON, horizon.max(self.too_old_before()?.0))?;
        }
        Ok(gone.len() as u64)
    }

    /// It logs no event for each, since the time of a record's last event says when it ended.
    fn blank<T: Record>(&self, condition: &str, blank: impl Fn(&mut T)) -> Result<u64> {
        let sql = format!("UPDATE {} SET version = version + 1, body = $2 WHERE id = $1", T::TABLE);
        let mut changed = 0;
        for mut stored in self.select::<T>(condition, &[])? {
            let was = json(&stored.record)?;
            blank(&mut stored.record);
            let body = json(&stored.record)?;
            changed += u64::from(body != was);
            self.execute(&sql, &[stored.id().0.into(), body])?;
        }
        Ok(changed)
    }

    pub fn log_expiry(&self, event: &Event) -> Result<()> {
        self.log("store", event)
    }

    pub fn save_expiry_due(&self, at: Timestamp) -> Result<()> {
        self.set_counter(DUE, at.0)
    }
}
