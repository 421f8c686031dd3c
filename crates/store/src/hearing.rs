//! Taking in lines and agents' activity, many rows to a statement.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use driveby_core::{Actor, Line, LineId, Timestamp};

use crate::sql::{HOUR, ROWS_AT_ONCE, json, places};
use crate::{Store, StoreError, Transaction};

/// Empty for an agent of the store's own machine.
pub(crate) fn token_of(agent: &Actor) -> &str {
    agent.token().unwrap_or_default()
}

impl Store {
    /// Hours of agents' work, from the hour of `from` up to and with the hour of `to`.
    pub fn agent_hours(&self, from: Timestamp, to: Timestamp) -> Result<u64, StoreError> {
        let sql = "SELECT CAST(coalesce(sum(agents), 0) AS BIGINT) FROM active_hours
                   WHERE hour >= $1 AND hour <= $2";
        Ok(self.number(sql, &[(from.0 / HOUR).into(), (to.0 / HOUR).into()])?.unsigned_abs())
    }
}

impl Transaction<'_> {
    /// Stores a line, to be clustered later. Its agent was evidently at work.
    pub fn add_line(&self, line: &Line) -> Result<LineId, StoreError> {
        self.note_activity(&line.agent, line.at)?;
        self.add_lines(&[line])
    }

    /// Gives the id of the last. It notes no activity.
    pub fn add_lines(&self, lines: &[&Line]) -> Result<LineId, StoreError> {
        let count = lines.len() as i64;
        let sql = "INSERT INTO counters VALUES ('lines', $1)
                   ON CONFLICT (name) DO UPDATE SET last = counters.last + $1 RETURNING last";
        let last = self.number(sql, &[count.into()])?;
        let row = |(id, line): (i64, &&Line)| {
            let Line { channel, agent, at, repo, .. } = line;
            let (token, agent) = (token_of(agent).into(), agent.as_str().into());
            let (at, repo) = (at.0.into(), repo.map_or(0, |id| id.0).into());
            Ok([id.into(), channel.name().into(), token, agent, at, repo, json(line)?])
        };
        let rows: Result<Vec<_>, StoreError> = (last - count + 1..).zip(lines).map(row).collect();
        self.insert_rows("lines (id, channel, token, agent, at, repo, body)", rows?, "")?;
        Ok(LineId(last))
    }

    /// For an agent of the store's own machine.
    pub fn note_activity(&self, agent: &Actor, at: Timestamp) -> Result<(), StoreError> {
        self.note_activities([(agent, at)], usize::MAX)
    }

    /// In any one hour, only the first `cap` agents of a token are noted.
    pub fn note_activities<'a>(
        &self,
        seen: impl IntoIterator<Item = (&'a Actor, Timestamp)>,
        cap: usize,
    ) -> Result<(), StoreError> {
        let horizon = self.too_old_before()?;
        let seen = seen.into_iter().filter(|(_, at)| *at >= horizon);
        let seen: BTreeSet<_> = seen.map(|(agent, at)| (at.0 / HOUR, agent)).collect();
        let mut noted = self.noted_agents(&seen)?;
        let is_news = |(hour, agent): &(i64, &Actor)| {
            agent.token().is_none_or(|token| {
                let agents = noted.entry((*hour, token.into())).or_default();
                agents.len() < cap && agents.insert(agent.as_str().into())
            })
        };
        let row = |(hour, agent): (i64, &Actor)| {
            [hour.into(), token_of(agent).into(), agent.as_str().into()]
        };
        let rows = seen.into_iter().filter(is_news).map(row);
        let mut added = BTreeMap::<i64, i64>::new();
        for row in self.insert_rows("activity", rows, "ON CONFLICT DO NOTHING RETURNING hour")? {
            *added.entry(row.int(0)?).or_default() += 1;
        }
        let rows = added.into_iter().map(|(hour, agents)| [hour.into(), agents.into()]);
        let sum = "ON CONFLICT (hour) DO UPDATE SET agents = active_hours.agents + excluded.agents";
        self.insert_rows("active_hours", rows, sum).map(drop)
    }

    /// Of each hour and token in `seen`.
    fn noted_agents(
        &self,
        seen: &BTreeSet<(i64, &Actor)>,
    ) -> Result<HashMap<(i64, String), HashSet<String>>, StoreError> {
        let pairs = seen.iter().filter_map(|(hour, agent)| Some((*hour, agent.token()?)));
        let pairs = Vec::from_iter(pairs.collect::<BTreeSet<_>>());
        let mut noted = HashMap::<_, HashSet<_>>::new();
        for pairs in pairs.chunks(ROWS_AT_ONCE) {
            let sql = format!(
                "SELECT hour, token, agent FROM (VALUES {}) AS asked
                 CROSS JOIN activity WHERE hour = asked.column1 AND token = asked.column2",
                places(pairs.len(), 2)
            );
            let with = pairs.iter().flat_map(|&(hour, token)| [hour.into(), token.into()]);
            for row in self.connection.query(&sql, &with.collect::<Vec<_>>())? {
                let key = (row.int(0)?, row.text(1)?.into());
                noted.entry(key).or_default().insert(row.text(2)?.into());
            }
        }
        Ok(noted)
    }
}
