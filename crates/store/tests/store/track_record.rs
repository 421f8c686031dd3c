//! The counts by which a class earns and loses its mode.

use driveby_core::revert::{Landing, Scan, Viewpoint};
use driveby_core::{
    Class, Demotion, EventKind, Member, Merge, Mode, Proposal, ProposalId, ProposalStatus,
    PullLink, PullNumber, PullRecord, RepoId, Sample, State, Timestamp, Verdict,
};
use driveby_store::{Removal, Store};

use crate::database::Database;
use crate::samples::{add_repo, commit, event, finding, insert};

on_both![
    a_sample_holds_what_people_decided_since_it_began,
    a_revert_stays_and_counts_once_for_its_pull_request,
    a_removed_repository_earns_nothing_and_is_owed_no_scan,
    every_tenth_turn_follows_the_last_spot_check,
    scans_and_drills_are_replaced_and_demotions_kept,
];

/// A closed pull request that a person declined, unless `change` says otherwise.
fn add_pull(store: &Store, repo: RepoId, change: impl FnOnce(&mut Proposal)) -> Landing {
    let finding = insert(store, |id| finding(id, repo)).id;
    let link = Some(PullLink { number: PullNumber(1), url: String::new() });
    let outcome = Some(State::Declined);
    let mut proposal = Proposal {
        id: ProposalId(0),
        repo,
        git_dir: "/a".into(),
        branch: "b".into(),
        base: commit(),
        head: commit(),
        class: Class::Typo,
        verdict: Verdict::Inert,
        members: vec![Member { finding, commit: commit(), marker: String::new(), outcome }],
        mode: Mode::FixNow,
        pull: Some(PullRecord { link, ..PullRecord::new("main".into(), false, Timestamp(0)) }),
        merge: None,
        status: ProposalStatus::Closed,
    };
    change(&mut proposal);
    let proposal = insert(store, |id| Proposal { id: ProposalId(id), ..proposal }).id;
    let (at, on) = (Timestamp(0), commit());
    Landing { repo, proposal, finding, at, on, trace: None, seen_from: None, reverted_at: None }
}

fn merge(at: i64, edited: bool, unattended: bool) -> impl FnOnce(&mut Proposal) {
    move |it| {
        it.merge = Some(Merge { at: Timestamp(at), commit: None, unattended, edited, remarks: 0 })
    }
}

fn a_sample_holds_what_people_decided_since_it_began(database: &Database) {
    let store = database.open();
    let (one, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    add_pull(&store, one, merge(10, false, false));
    add_pull(&store, other, merge(20, true, false));
    add_pull(&store, other, merge(21, false, false));
    add_pull(&store, one, merge(10, false, true));
    add_pull(&store, one, |_| {});
    add_pull(&store, one, |it| it.pull = None);
    add_pull(&store, one, |it| it.class = Class::DeadLink);
    let since =
        |at: Option<i64>| store.sample(Class::Typo, at.map(Timestamp), Timestamp(20)).unwrap();
    let all = Sample { merged_unedited: 2, merged_edited: 1, rejected: 1, seasoned: 2 };
    assert_eq!([since(None), since(Some(0))], [all; 2]);
    assert_eq!(since(Some(10)), Sample { merged_unedited: 1, rejected: 0, seasoned: 1, ..all });
}

fn a_revert_stays_and_counts_once_for_its_pull_request(database: &Database) {
    let store = database.open();
    let (one, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    let standing = add_pull(&store, one, merge(10, false, false));
    let young = add_pull(&store, other, merge(30, false, true));
    let reverted = Landing { reverted_at: Some(Timestamp(31)), ..young.clone() };
    let its_sibling = Landing { finding: standing.finding, ..reverted.clone() };
    for landing in [&standing, &young, &reverted, &its_sibling, &young] {
        store.write(|store| store.save_landing(landing)).unwrap();
    }
    assert_eq!(store.landing(young.proposal, young.finding).unwrap(), Some(reverted));
    assert_eq!(store.reverted_and_standing(Class::Typo, Timestamp(20)).unwrap(), [1, 1]);
    assert_eq!(store.reverted_and_standing(Class::Typo, Timestamp(9)).unwrap(), [1, 0]);
    assert_eq!(store.repos_in_sample(Class::Typo, None).unwrap(), [one]);
    assert_eq!(store.repos_in_sample(Class::Typo, Some(Timestamp(10))).unwrap(), []);
    assert_eq!([one, other].map(|it| store.has_unread_landings(it).unwrap()), [true, false]);
    assert_eq!(store.landings(one).unwrap(), [standing]);
}

fn a_removed_repository_earns_nothing_and_is_owed_no_scan(database: &Database) {
    let store = database.open();
    let (kept, removed) = (add_repo(&store, "kept"), add_repo(&store, "removed"));
    for (repo, edited) in [(kept, false), (removed, false), (removed, true)] {
        let landing = add_pull(&store, repo, merge(10, edited, false));
        store.write(|store| store.save_landing(&landing)).unwrap();
    }
    add_pull(&store, removed, |_| {});
    let gone = event(EventKind::Disconnected);
    store.write(|store| store.save_removal(removed, Some(Removal::ByHand), &gone)).unwrap();
    let left = Sample { merged_unedited: 1, merged_edited: 1, rejected: 1, seasoned: 1 };
    assert_eq!(store.sample(Class::Typo, None, Timestamp(20)).unwrap(), left);
    assert_eq!(store.repos_in_sample(Class::Typo, None).unwrap(), [kept]);
}

fn every_tenth_turn_follows_the_last_spot_check(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "one");
    add_pull(&store, repo, |it| it.mode = Mode::FileFirst);
    let mut checked = Vec::new();
    for turn in 1..=21 {
        let due =
            driveby_core::is_spot_check_due(store.turns_since_spot_check(Class::Typo).unwrap());
        checked.extend(due.then_some(turn));
        add_pull(&store, repo, |it| {
            it.pull.as_mut().unwrap().spot_check = due;
            it.members[0].outcome =
                Some(if turn == 20 { State::Obsolete } else { State::Declined });
        });
    }
    assert_eq!(checked, [10, 20, 21], "the second was withdrawn, and is made up for");
}

fn scans_and_drills_are_replaced_and_demotions_kept(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "one");
    for at in [Timestamp(2), Timestamp(1)] {
        let from = Viewpoint { git_dir: "/a".into(), branch: "main".into() };
        let demotion = Demotion { class: Class::Typo, at, why: String::new() };
        store.write(|store| store.save_scan(repo, &Scan { from, head: commit(), at })).unwrap();
        store.write(|store| store.save_drills("one", &at)).unwrap();
        store.write(|store| store.demote(&demotion)).unwrap();
    }
    assert_eq!(store.scan(repo).unwrap().unwrap().at, Timestamp(1));
    assert_eq!(store.drills("one").unwrap(), Some(Timestamp(1)));
    assert_eq!(store.last_demotion(Class::Typo).unwrap().unwrap().at, Timestamp(2));
    assert_eq!(store.last_demotion(Class::DeadLink).unwrap(), None);
    assert_eq!(store.spending(repo).unwrap(), []);
}
