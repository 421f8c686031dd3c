//! Every question that the store answers.

use driveby_core::{
    Attempt, AttemptStatus, Breaker, Class, EventKind, Finding, FindingId, Flood, Proposal,
    ProposalId, ProposalStatus, RepoId, Source, State, Status, Timestamp, Verdict,
};
use driveby_store::{StoreError, Stored};

use crate::database::Database;
use crate::samples::{actor, add_repo, attempt, commit, event, finding, insert, location};

on_both![
    a_new_store_is_empty,
    repositories_are_found_by_identity,
    findings_are_found_by_state_defect_and_carrier,
    hourly_counts_leave_out_patrols_and_what_is_older,
    attempts_are_found_while_they_run_and_their_tokens_add_up,
    proposals_are_found_until_they_close_and_by_branch_for_ever,
    the_log_says_what_changed_after_a_place_in_it,
    a_flood_and_the_breaker_are_replaced_rather_than_repeated,
];

fn ids(found: Result<Vec<Stored<Finding>>, StoreError>) -> Vec<i64> {
    found.unwrap().iter().map(|finding| finding.id.0).collect()
}

fn a_new_store_is_empty(database: &Database) {
    let store = database.open();
    assert_eq!(store.repos().unwrap(), []);
    assert_eq!(store.finding(FindingId(1)).unwrap(), None);
    assert_eq!(store.newest_finding().unwrap(), FindingId(0));
    assert_eq!(store.end_of_log().unwrap(), 0);
    assert_eq!(store.count_by_state(RepoId(1)).unwrap(), [].into());
    assert_eq!(store.tokens_charged(RepoId(1), Timestamp(0)).unwrap(), [0, 0]);
    assert_eq!((store.floods().unwrap(), store.breaker().unwrap()), (vec![], None));
}

fn repositories_are_found_by_identity(database: &Database) {
    let store = database.open();
    let made = ["/b", "/a", "/A"].map(|identity| add_repo(&store, identity));
    assert_eq!(store.repos().unwrap().iter().map(|repo| repo.id).collect::<Vec<_>>(), made);
    assert_eq!(store.repo_known_as("/A").unwrap().unwrap().id, made[2]);
    assert_eq!(store.repo_known_as("/%").unwrap(), None);
}

fn findings_are_found_by_state_defect_and_carrier(database: &Database) {
    let store = database.open();
    let (repo, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    let first = insert(&store, |id| finding(id, repo));
    insert(&store, |id| Finding { location: Some(location("teh")), ..finding(id, repo) });
    let status = Status::Reverted { why: String::new() };
    insert(&store, |id| Finding { status, ..finding(id, repo) });
    insert(&store, |id| Finding {
        status: Status::Duplicate { of: first.id },
        ..finding(id, repo)
    });
    let last = insert(&store, |id| finding(id, other));

    assert_eq!(store.finding(first.id).unwrap().as_ref(), Some(&first));
    assert_eq!(ids(store.findings(repo, &[State::Reverted, State::New])), [1, 2, 3]);
    assert_eq!(ids(store.findings(repo, &State::ALL)), [1, 2, 3, 4]);
    assert_eq!(store.findings(repo, &[]).unwrap(), []);
    let page = driveby_store::Page { repos: &[repo], states: &State::ALL, before: None, most: 2 };
    assert_eq!(ids(store.page_of_findings(page)), [4, 3]);
    let older = driveby_store::Page { before: Some(driveby_core::FindingId(2)), ..page };
    assert_eq!(ids(store.page_of_findings(older)), [1]);
    assert_eq!(store.page_of_findings(driveby_store::Page { states: &[], ..page }).unwrap(), []);
    assert_eq!(ids(store.findings_of_defect(repo, &first.key())), [1, 3]);
    assert_eq!(ids(store.duplicates_of(&first)), [4]);
    assert_eq!(store.newest_finding().unwrap(), last.id);
    let counts = [(State::New, 2), (State::Duplicate, 1), (State::Reverted, 1)];
    assert_eq!(store.count_by_state(repo).unwrap(), counts.into());
}

fn hourly_counts_leave_out_patrols_and_what_is_older(database: &Database) {
    let store = database.open();
    let (repo, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    // Past what 32 bits hold.
    let since = 1 << 33;
    for (repo, name, source, noticed, admitted) in [
        (repo, "ann", Source::Nomination, 0, Some(0)),
        (repo, "ann", Source::Nomination, 0, Some(1)),
        (repo, "ann", Source::Nomination, 1, None),
        (other, "ann", Source::Nomination, 1, Some(1)),
        (other, "ann", Source::Nomination, 1, Some(1)),
        (repo, "ben", Source::Nomination, 1, Some(1)),
        (repo, "ann", Source::Patrol, 1, Some(1)),
    ] {
        insert(&store, |id| Finding {
            nominator: actor(name),
            source,
            noticed_at: Timestamp(since + noticed),
            admitted_at: admitted.map(|later| Timestamp(since + later)),
            ..finding(id, repo)
        });
    }
    let (ann, since) = (actor("ann"), Timestamp(since));
    assert_eq!(store.nominations_by(&ann, since, None).unwrap(), 3);
    assert_eq!(store.nominations_by(&ann, since, Some(FindingId(4))).unwrap(), 1);
    assert_eq!(store.admissions_by(&ann, since).unwrap(), 3);
    assert_eq!(store.admissions_to(repo, since).unwrap(), 2);
}

fn attempts_are_found_while_they_run_and_their_tokens_add_up(database: &Database) {
    let store = database.open();
    let (repo, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    let add = |repo, at, tokens, status| {
        insert(&store, |id| Attempt { status, ..attempt(id, repo, at, tokens) })
    };
    let old = add(repo, 10, 1, AttemptStatus::Finished);
    let running = add(repo, 11, 20, AttemptStatus::Running);
    add(other, 11, 300, AttemptStatus::Faulted { why: "disk".into() });
    assert_eq!(store.attempt(old.id).unwrap(), Some(old));
    assert_eq!(store.running_attempts().unwrap(), [running]);
    assert_eq!(store.tokens_charged(repo, Timestamp(10)).unwrap(), [20, 320]);

    add(repo, 11, u64::MAX, AttemptStatus::Finished);
    add(repo, 11, u64::MAX, AttemptStatus::Finished);
    assert!(store.tokens_charged(repo, Timestamp(10)).unwrap()[0] > 1 << 40);
}

fn proposal(id: i64, repo: RepoId, status: ProposalStatus) -> Proposal {
    Proposal {
        id: ProposalId(id),
        repo,
        git_dir: "/a/.git".into(),
        branch: format!("driveby/{status:?}"),
        base: commit(),
        head: commit(),
        class: Class::Typo,
        verdict: Verdict::Inert,
        members: Vec::new(),
        mode: driveby_core::Mode::FileFirst,
        pull: None,
        merge: None,
        status,
    }
}

fn proposals_are_found_until_they_close_and_by_branch_for_ever(database: &Database) {
    let store = database.open();
    let (repo, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    let add_all = |repo| {
        [ProposalStatus::Opening, ProposalStatus::Open, ProposalStatus::Closed]
            .map(|status| insert(&store, |id| proposal(id, repo, status)))
    };
    let ([opening, open, closed], _) = (add_all(repo), add_all(other));
    assert_eq!(store.open_proposals(repo).unwrap(), [opening, open]);
    assert_eq!(store.proposals_on_branch(repo, "driveby/Closed").unwrap(), [closed]);
}

fn the_log_says_what_changed_after_a_place_in_it(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "one");
    let [_, second] = [(); 2].map(|()| insert(&store, |id| finding(id, repo)));
    let place = store.end_of_log().unwrap();
    let opening = insert(&store, |id| proposal(id, repo, ProposalStatus::Opening));
    assert!(!store.was_opened_after(opening.id, place).unwrap());

    let written = store.write(|store| {
        let changed = store.swap(&second, second.record.clone(), &event(EventKind::Admitted))?;
        store.swap(&changed, second.record.clone(), &event(EventKind::Started))?;
        store.swap(&opening, opening.record.clone(), &event(EventKind::Proposed))
    });
    written.unwrap();
    assert_eq!(ids(store.findings_changed_after(place)), [2]);
    assert!(store.was_opened_after(opening.id, place).unwrap());
    assert!(!store.was_opened_after(opening.id, store.end_of_log().unwrap()).unwrap());
    let kinds = [EventKind::Noticed, EventKind::Admitted, EventKind::Started];
    assert_eq!(store.events("f2").unwrap(), kinds.map(event));
}

fn a_flood_and_the_breaker_are_replaced_rather_than_repeated(database: &Database) {
    let store = database.open();
    let (nominator, paused) = (actor("loud"), event(EventKind::Paused));
    let flood = Flood { nominator, paused_at: Timestamp(1), reported: false, resumed_after: None };
    let reported = Flood { reported: true, ..flood.clone() };
    store.write(|store| store.save_flood(&flood, Some(&paused))).unwrap();
    store.write(|store| store.save_flood(&reported, None)).unwrap();
    assert_eq!(store.floods().unwrap(), [reported]);
    assert_eq!(store.events(flood.nominator.as_str()).unwrap(), [event(EventKind::Paused)]);

    let tripped = |why: &str| Some(Breaker::tripped(None, why.into(), Timestamp(1)));
    for breaker in [tripped("outage"), tripped("quota"), None] {
        store.write(|store| store.save_breaker(breaker.as_ref(), &paused)).unwrap();
        assert_eq!(store.breaker().unwrap(), breaker);
    }
}
