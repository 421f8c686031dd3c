//! Writing records and their events.

use driveby_core::{
    Attempt, AttemptStatus, Breaker, Event, Finding, FindingId, Flood, Pause, Proposal,
    ProposalStatus, RepoId, Repository, Source, State, Status, Timestamp,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::connection::Value;
use crate::sql::json;
use crate::{Store, StoreError, Transaction};

/// Something that has a table of its own, with a numeric id and a version.
pub trait Record: Serialize + DeserializeOwned {
    const TABLE: &'static str;

    /// The id as a number, and as users see it.
    fn id(&self) -> (i64, String);

    /// The columns that repeat parts of the record for queries.
    fn columns(&self) -> Vec<(&'static str, Value)>;

    /// The count of findings that it is part of, if any.
    fn counted_in(&self) -> Option<(RepoId, State)> {
        None
    }
}

/// A record as it was read, with the version that a swap must still find.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored<T> {
    pub record: T,
    version: i64,
}

impl<T> std::ops::Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

impl Record for Repository {
    const TABLE: &'static str = "repos";

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        vec![("identity", self.identity.as_str().into())]
    }
}

impl Record for Finding {
    const TABLE: &'static str = "findings";

    fn counted_in(&self) -> Option<(RepoId, State)> {
        Some((self.repo, self.state()))
    }

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        let nominator = (self.source != Source::Patrol).then_some(&self.nominator);
        // A duplicate is found by the finding that it is linked to, and never as a defect.
        let defect = match self.status {
            Status::Duplicate { of } => of.to_string(),
            _ => self.key().to_string(),
        };
        vec![
            ("repo", self.repo.0.into()),
            ("state", self.state().name().into()),
            ("defect", defect.as_str().into()),
            ("nominator", Value::Text(nominator.map(ToString::to_string))),
            ("account", Value::Text(nominator.map(|it| it.account().to_string()))),
            ("noticed_at", self.noticed_at.0.into()),
            ("admitted_at", Value::Int(self.admitted_at.map(|at| at.0))),
        ]
    }
}

impl Record for Attempt {
    const TABLE: &'static str = "attempts";

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("repo", self.repo.0.into()),
            ("running", i64::from(self.status == AttemptStatus::Running).into()),
            ("started_at", self.started_at.0.into()),
            ("tokens", Value::tokens(self.tokens)),
        ]
    }
}

impl Record for Proposal {
    const TABLE: &'static str = "proposals";

    fn id(&self) -> (i64, String) {
        (self.id.0, self.id.to_string())
    }

    fn columns(&self) -> Vec<(&'static str, Value)> {
        let mut columns = vec![
            ("repo", self.repo.0.into()),
            ("closed", i64::from(self.status == ProposalStatus::Closed).into()),
            ("branch", self.branch.as_str().into()),
        ];
        columns.extend(crate::track_record::columns_of(self));
        columns
    }
}

impl Store {
    /// The records that meet an SQL condition, oldest first.
    pub(crate) fn select<T: Record>(
        &self,
        condition: &str,
        parameters: &[Value],
    ) -> Result<Vec<Stored<T>>, StoreError> {
        let sql = format!("SELECT version, body FROM {} WHERE {condition} ORDER BY id", T::TABLE);
        let rows = self.connection.query(&sql, parameters)?;
        (rows.iter())
            .map(|row| {
                Ok(Stored { version: row.int(0)?, record: serde_json::from_str(row.text(1)?)? })
            })
            .collect()
    }
}

impl Transaction<'_> {
    /// Stores the record that `make` builds around a fresh id.
    pub fn insert<T: Record>(
        &self,
        make: impl FnOnce(i64) -> T,
        event: &Event,
    ) -> Result<Stored<T>, StoreError> {
        self.insert_as_it_is(make(self.next_id(T::TABLE)?), event)
    }

    pub(crate) fn insert_as_it_is<T: Record>(
        &self,
        record: T,
        event: &Event,
    ) -> Result<Stored<T>, StoreError> {
        let stored = Stored { record, version: 1 };
        let (names, values) = all_columns(&stored)?;
        let places: Vec<_> = (1..=names.len()).map(|place| format!("${place}")).collect();
        let (names, places) = (names.join(", "), places.join(", "));
        let sql = format!("INSERT INTO {} ({names}) VALUES ({places})", T::TABLE);
        self.connection.query(&sql, &values)?;
        self.recount(None, stored.counted_in())?;
        self.log(&stored.id().1, event)?;
        Ok(stored)
    }

    /// Puts `new` in the place of `old`, unless another writer has changed that since it was read.
    pub fn swap<T: Record>(
        &self,
        old: &Stored<T>,
        new: T,
        event: &Event,
    ) -> Result<Stored<T>, StoreError> {
        let stored = Stored { record: new, version: old.version + 1 };
        let (names, values) = all_columns(&stored)?;
        let set: Vec<_> = (1..).zip(names).map(|(at, name)| format!("{name} = ${at}")).collect();
        let (table, set) = (T::TABLE, set.join(", "));
        let sql =
            format!("UPDATE {table} SET {set} WHERE id = $1 AND version = $2 - 1 RETURNING id");
        let subject = stored.id().1;
        if self.connection.query(&sql, &values)?.is_empty() {
            return Err(StoreError::Conflict(subject));
        }
        self.recount(old.counted_in(), stored.counted_in())?;
        self.log(&subject, event)?;
        Ok(stored)
    }

    pub fn save_flood(&self, flood: &Flood, event: Option<&Event>) -> Result<(), StoreError> {
        let sql =
            "INSERT INTO floods VALUES ($1, $2) ON CONFLICT (nominator) DO UPDATE SET body = $2";
        self.connection.query(sql, &[flood.nominator.as_str().into(), json(flood)?])?;
        event.map_or(Ok(()), |event| self.log(flood.nominator.as_str(), event))
    }

    /// `None` lets model work go on.
    pub fn save_breaker(&self, breaker: Option<&Breaker>, event: &Event) -> Result<(), StoreError> {
        self.connection.batch("DELETE FROM breaker")?;
        if let Some(breaker) = breaker {
            self.connection.query("INSERT INTO breaker VALUES ($1)", &[json(breaker)?])?;
        }
        self.log("breaker", event)
    }

    /// `None` lets writes go on.
    pub fn save_pause(&self, pause: Option<&Pause>, event: &Event) -> Result<(), StoreError> {
        self.connection.batch("DELETE FROM pause")?;
        if let Some(pause) = pause {
            self.connection.query("INSERT INTO pause VALUES ($1)", &[json(pause)?])?;
        }
        self.log("pause", event)
    }

    /// `None` once the write's outcome is known.
    pub fn save_intent(&self, marker: &str, sent_at: Option<Timestamp>) -> Result<(), StoreError> {
        self.connection.query("DELETE FROM intents WHERE marker = $1", &[marker.into()])?;
        if let Some(Timestamp(at)) = sent_at {
            self.connection
                .query("INSERT INTO intents VALUES ($1, $2)", &[marker.into(), at.into()])?;
        }
        Ok(())
    }

    pub(crate) fn log(&self, subject: &str, event: &Event) -> Result<(), StoreError> {
        let finding = Value::Int(subject.parse().ok().map(|FindingId(id)| id));
        let id = self.next_id("events")?.into();
        let row = [id, subject.into(), finding, event.at.0.into(), json(event)?];
        self.execute("INSERT INTO events VALUES ($1, $2, $3, $4, $5)", &row)
    }
}

/// The id comes first and the version second.
fn all_columns<T: Record>(stored: &Stored<T>) -> Result<(Vec<&str>, Vec<Value>), StoreError> {
    let shared = [
        ("id", stored.id().0.into()),
        ("version", stored.version.into()),
        ("body", json(&stored.record)?),
    ];
    Ok(shared.into_iter().chain(stored.columns()).unzip())
}
