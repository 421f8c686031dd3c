//! Records to store.

use driveby_core::{
    Actor, Attempt, AttemptId, AttemptStatus, Builtin, Check, CommitId, Event, EventKind, Finding,
    FindingId, Location, RepoId, Repository, Source, Status, Timestamp,
};
use driveby_store::{Record, Store, Stored};

pub(crate) fn actor(name: &str) -> Actor {
    Actor::new(name, "host", None)
}

pub(crate) fn event(kind: EventKind) -> Event {
    Event { at: Timestamp(1), by: Actor::engine(), kind, detail: String::new() }
}

pub(crate) fn commit() -> CommitId {
    "a".repeat(40).parse().unwrap()
}

pub(crate) fn insert<T: Record>(store: &Store, make: impl FnOnce(i64) -> T) -> Stored<T> {
    store.write(|store| store.insert(make, &event(EventKind::Noticed))).unwrap()
}

pub(crate) fn repository(id: i64, identity: &str) -> Repository {
    Repository {
        id: RepoId(id),
        identity: identity.into(),
        clones: vec!["/a/.git".into()],
        forge: None,
        pool: None,
        locks: Vec::new(),
    }
}

pub(crate) fn add_repo(store: &Store, identity: &str) -> RepoId {
    insert(store, |id| repository(id, identity)).id
}

pub(crate) fn attempt(id: i64, repo: RepoId, at: i64, tokens: u64) -> Attempt {
    Attempt {
        id: AttemptId(id),
        repo,
        base: commit(),
        findings: Vec::new(),
        started_at: Timestamp(at),
        tokens,
        transcript: String::new(),
        status: AttemptStatus::Finished,
    }
}

pub(crate) fn location(text: &str) -> Location {
    Location::new("a.md".parse().unwrap(), text, 1, Some(text))
}

pub(crate) fn finding(id: i64, repo: RepoId) -> Finding {
    Finding {
        id: FindingId(id),
        repo,
        source: Source::Nomination,
        nominator: actor("ann"),
        seconders: Vec::new(),
        claim: "a typo".into(),
        location: Some(location("wrod")),
        inquiry: None,
        base: None,
        check: Some(Check::Builtin(Builtin::Typo)),
        test: None,
        class: None,
        glance: driveby_core::Glance::Unasked,
        issue: None,
        noticed_at: Timestamp(100),
        admitted_at: None,
        fails_on: None,
        failed_attempts: 0,
        last_attempt: None,
        output: None,
        proof: None,
        status: Status::New,
    }
}
