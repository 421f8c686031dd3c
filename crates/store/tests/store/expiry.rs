//! What expires, and what that must not disturb.

use driveby_core::{
    Attempt, AttemptStatus, Event, EventKind, Finding, FindingId, State, Timestamp,
};
use driveby_store::{Perishable, Store};

use crate::database::Database;
use crate::samples::{actor, add_repo, attempt, event, finding, insert};

on_both![
    a_repeat_is_never_taken_in_again_once_its_mark_has_expired,
    the_count_of_active_agents_outlives_their_names,
    a_transcript_goes_and_its_cost_stays,
    a_check_log_goes_once_its_finding_has_long_been_left_alone,
];

const HOUR: i64 = 3600;

/// One at a time. The count beforehand must have been right.
fn expire(store: &Store, what: Perishable, before: i64) -> u64 {
    let foreseen = store.count_older(what, Timestamp(before)).unwrap();
    let one = || store.write(|store| store.expire(what, Timestamp(before), 1)).unwrap();
    let batches: Vec<_> = std::iter::repeat_with(one).take_while(|count| *count > 0).collect();
    assert_eq!(batches, vec![1; foreseen as usize]);
    foreseen
}

fn a_repeat_is_never_taken_in_again_once_its_mark_has_expired(database: &Database) {
    let store = database.open();
    let is_first = |name: &str, at| {
        store.write(|store| store.is_first_delivery_from(name, Timestamp(at))).unwrap()
    };
    let timeless = || store.write(|store| store.is_first_delivery("timeless")).unwrap();
    assert!(is_first("a", 20) && is_first("b", 10) && is_first("c", 1000) && timeless());
    assert_eq!(expire(&store, Perishable::DeliveryMarks, 1000), 2);
    assert!(!is_first("a", 20) && !is_first("b", 10) && !is_first("c", 1000) && !timeless());
    assert!(is_first("later than any that has expired", 21));
}

fn the_count_of_active_agents_outlives_their_names(database: &Database) {
    let store = database.open();
    let note = |name, at| store.write(|it| it.note_activity(&actor(name), Timestamp(at))).unwrap();
    [("ann", 5), ("bob", 6), ("ann", HOUR)].into_iter().for_each(|(name, at)| note(name, at));
    assert_eq!(expire(&store, Perishable::Activity, HOUR + 9), 2);
    note("ann", 7);
    assert_eq!(store.agent_hours(Timestamp(0), Timestamp(HOUR)).unwrap(), 3);
}

fn a_transcript_goes_and_its_cost_stays(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "one");
    let ended = || AttemptStatus::Faulted { why: String::new() };
    let cases = [(10, ended()), (10, ended()), (10, AttemptStatus::Running), (50, ended())];
    let attempts = cases.map(|(at, status)| {
        insert(&store, |id| Attempt {
            findings: vec![FindingId(1)],
            transcript: r#"it said "transcript":"" and more"#.into(),
            status,
            ..attempt(id, repo, at, 7)
        })
    });
    insert(&store, |id| Finding { last_attempt: Some(attempts[1].id), ..finding(id, repo) });
    database.execute("UPDATE findings SET state = 'held'");
    store.write(|it| it.end_side_run(it.begin_side_run(Timestamp(10), 0)?, 2, "said")).unwrap();

    assert_eq!(expire(&store, Perishable::Transcripts, 50), 1);
    assert_eq!(expire(&store, Perishable::SideTranscripts, 50), 1);
    let mut expected = attempts.map(|it| it.record);
    expected[0].transcript.clear();
    assert_eq!(expected.clone().map(|it| store.attempt(it.id).unwrap().unwrap().record), expected);
    assert_eq!(store.tokens_charged(repo, Timestamp(0)).unwrap(), [28, 30]);
}

fn a_check_log_goes_once_its_finding_has_long_been_left_alone(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "one");
    let logged = |id| Finding { output: Some("it failed".into()), ..finding(id, repo) };
    let [old, touched] = [(); 2].map(|()| insert(&store, logged));
    let lately = Event { at: Timestamp(500), ..event(EventKind::Seconded) };
    store.write(|store| store.swap(&touched, touched.record.clone(), &lately)).unwrap();
    let log = store.log_after(0, Timestamp(0), 99).unwrap();

    assert_eq!(expire(&store, Perishable::CheckLogs(&[State::Landed]), 500), 0);
    assert_eq!(expire(&store, Perishable::CheckLogs(&[State::Landed, State::New]), 500), 1);
    let now = |id| store.finding(id).unwrap().unwrap().record;
    assert_eq!(now(old.id), Finding { output: None, ..old.record });
    assert_eq!(now(touched.id), touched.record);
    assert_eq!(store.log_after(0, Timestamp(0), 99).unwrap(), log);
}
