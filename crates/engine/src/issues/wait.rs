//! What `list` and `show` say of a finding that waits on an issue of ours.

use std::collections::HashMap;

use driveby_core::{Class, Filing, Finding, Glance, RepoId, Repository, Stage, State, Topic};
use driveby_store::{Store, Stored};

use super::glance::{holds_back, is_opinion_to_file};
use crate::Result;
use crate::time::rfc3339;

pub(crate) struct Wait {
    /// Set only where it is certain to wait for a glance.
    pub reason: Option<String>,
    pub next: String,
}

/// The unfinished filings of each connected repository.
pub(crate) struct Waits(HashMap<RepoId, Vec<Stored<Filing>>>);

impl Waits {
    pub(crate) fn read(store: &Store, repos: &[Stored<Repository>]) -> Result<Self> {
        let connected = repos.iter().filter(|repo| repo.forge.is_some());
        let filings = connected.map(|repo| Ok((repo.id, store.unfinished_filings(repo.id)?)));
        filings.collect::<Result<_>>().map(Self)
    }

    pub(crate) fn of(&self, finding: &Finding) -> Option<Wait> {
        let filings = self.0.get(&finding.repo)?;
        match finding.state() {
            State::Opinion => Some(Wait { reason: None, next: for_an_opinion(finding, filings) }),
            State::Queued if finding.glance != Glance::Given => Some(for_a_fix(finding, filings)),
            _ => None,
        }
    }
}

fn obstacle(filings: &[Stored<Filing>]) -> Option<&str> {
    filings.iter().find_map(|filing| filing.obstacle.as_deref())
}

fn for_an_opinion(finding: &Finding, filings: &[Stored<Filing>]) -> String {
    match (&finding.issue, obstacle(filings)) {
        (Some(issue), _) => format!("it is for people to judge, in {}", issue.url),
        (None, _) if !is_opinion_to_file(finding, &[]) => format!(
            "nothing will be fixed unless it is nominated with a check that fails: --check NAME \
             or --run COMMAND; `driveby release {}` files it as an ordinary issue",
            finding.id
        ),
        (None, Some(obstacle)) => format!("it is to be filed as an issue, but {obstacle}"),
        (None, None) => "`driveby run --once` files it as an ordinary issue".into(),
    }
}

fn for_a_fix(finding: &Finding, filings: &[Stored<Filing>]) -> Wait {
    let release = format!("`driveby release {}`", finding.id);
    let wait = |reason: String, next: String| Wait { reason: Some(reason), next };
    let own = filings.iter().find(|filing| holds_back(filing, finding.id));
    if let Some(Filing { filed: Some(filed), stage, obstacle, .. }) = own.map(|it| &it.record) {
        let url = &filed.link.url;
        if let Stage::Released { .. } = stage {
            let next = format!("`driveby run --once` takes it up, unless {url} has been closed");
            return Wait { reason: None, next };
        }
        if obstacle.is_none() {
            return wait(
                format!("waits for a glance at {} until {}", filed.link.key, rfc3339(filed.due)),
                format!("{release} clears its whole batch now; closing {url} declines it"),
            );
        }
    }
    // Only the engine knows what a class has earned, but an issue that waits for it is a sign.
    let is_of_its_class = |filing: &Stored<Filing>| {
        filing.holds_back_its_members() && Some(filing.topic) == finding.class.map(Topic::Fixes)
    };
    let may_be_fix_now = finding.class.is_some_and(|it| Class::CAN_GRADUATE.contains(&it))
        && !filings.iter().any(is_of_its_class);
    match obstacle(filings) {
        _ if may_be_fix_now => Wait {
            reason: None,
            next: format!(
                "`driveby run --once` files an issue first, unless its class is fix-now; \
                 {release} skips that"
            ),
        },
        Some(obstacle) => {
            wait(format!("waits for a person, since {obstacle}"), format!("{release} clears it"))
        }
        None => wait(
            "waits to be filed as an issue".into(),
            format!("`driveby run --once` files it, as the limits allow; {release} skips that"),
        ),
    }
}
