//! Findings by the page and by the count, at a cost that does not grow with how many there are.

use std::collections::{BTreeMap, HashSet};

use driveby_core::{Finding, FindingId, Proposal, ProposalId, RepoId, State};

use crate::connection::Row;
use crate::sql::{count, list, list_of_states};
use crate::{Store, StoreError, Stored, Transaction};

/// Which findings to give. The newest of them come first.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    pub repos: &'a [RepoId],
    pub states: &'a [State],
    /// Only those older than this.
    pub before: Option<FindingId>,
    pub most: usize,
}

impl Store {
    pub fn page_of_findings(&self, page: Page<'_>) -> Result<Vec<Stored<Finding>>, StoreError> {
        let Page { repos, states, before, most } = page;
        let counts = self.all_counts()?;
        let sum = |is_counted: &dyn Fn(RepoId, State) -> bool| -> u64 {
            counts.iter().filter(|it| is_counted(it.0, it.1)).map(|it| u64::from(it.2)).sum()
        };
        let wanted = sum(&|repo, state| repos.contains(&repo) && states.contains(&state));
        if wanted == 0 {
            return Ok(Vec::new());
        }
        // Where most findings qualify, the newest are near the end of the table. Where few do, an
        // index has them. A database cannot tell which, and `+ 0` keeps it from the other way.
        let is_common = wanted * 4 > sum(&|_, _| true);
        let (id, repo, state) =
            if is_common { ("id", "repo + 0", "state || ''") } else { ("id + 0", "repo", "state") };
        let sql = format!(
            "SELECT id FROM findings WHERE {repo} IN ({}) AND {state} IN ({}) AND {id} < $1
             ORDER BY {id} DESC LIMIT $2",
            list(repos.iter().map(|repo| repo.0)),
            list_of_states(states)
        );
        let with = [before.map_or(i64::MAX, |id| id.0), most.try_into().unwrap_or(i64::MAX)];
        let rows = self.connection.query(&sql, &with.map(Into::into))?;
        let ids: Result<Vec<_>, _> = rows.iter().map(|row| row.int(0).map(FindingId)).collect();
        let mut findings = self.these_findings(&ids?)?;
        findings.reverse();
        Ok(findings)
    }

    pub fn these_findings(&self, ids: &[FindingId]) -> Result<Vec<Stored<Finding>>, StoreError> {
        self.select(&format!("id IN ({})", list(ids.iter().map(|id| id.0))), &[])
    }

    pub fn these_proposals(&self, ids: &[ProposalId]) -> Result<Vec<Stored<Proposal>>, StoreError> {
        self.select(&format!("id IN ({})", list(ids.iter().map(|id| id.0))), &[])
    }

    /// States that have no findings are left out.
    pub fn count_by_state(&self, repo: RepoId) -> Result<BTreeMap<State, u32>, StoreError> {
        let sql =
            "SELECT repo, state, findings FROM finding_counts WHERE repo = $1 AND findings > 0";
        let rows = self.connection.query(sql, &[repo.0.into()])?;
        rows.iter().map(|row| counted(row).map(|(_, state, count)| (state, count))).collect()
    }

    /// As [`Store::count_by_state`], for every repository.
    pub fn all_counts(&self) -> Result<Vec<(RepoId, State, u32)>, StoreError> {
        let sql = "SELECT repo, state, findings FROM finding_counts WHERE findings > 0";
        self.connection.query(sql, &[])?.iter().map(counted).collect()
    }

    /// Those that have a finding which has changed since this place in the log.
    pub fn repos_changed_after(&self, place_in_log: i64) -> Result<HashSet<RepoId>, StoreError> {
        let sql = "SELECT DISTINCT repo + 0 FROM findings
                   WHERE id IN (SELECT finding FROM events WHERE id > $1)";
        let rows = self.connection.query(sql, &[place_in_log.into()])?;
        rows.iter().map(|row| row.int(0).map(RepoId)).collect()
    }
}

fn counted(row: &Row) -> Result<(RepoId, State, u32), StoreError> {
    let name = row.text(1)?;
    let state = State::named(name).ok_or_else(|| StoreError::Unreadable(name.into()))?;
    Ok((RepoId(row.int(0)?), state, count(row.int(2)?)))
}

impl Transaction<'_> {
    /// A record has left one of the counts and entered another.
    pub(crate) fn recount(
        &self,
        left: Option<(RepoId, State)>,
        entered: Option<(RepoId, State)>,
    ) -> Result<(), StoreError> {
        let steps = [(left, -1), (entered, 1)].into_iter().filter(|_| left != entered);
        let rows = steps.filter_map(|(counted, step): (_, i64)| {
            counted.map(|(repo, state)| [repo.0.into(), state.name().into(), step.into()])
        });
        let sum = "ON CONFLICT (repo, state)
                   DO UPDATE SET findings = finding_counts.findings + excluded.findings";
        self.insert_rows("finding_counts", rows, sum).map(drop)
    }
}
