//! The tokens that were charged.

use driveby_core::Timestamp;

use crate::database::Database;
use crate::samples::{add_repo, attempt, insert};

on_both![charges_add_up_by_day_and_repository_and_side_runs_belong_to_none];

const DAY: i64 = 24 * 3600;

fn charges_add_up_by_day_and_repository_and_side_runs_belong_to_none(database: &Database) {
    let store = database.open();
    let (one, other) = (add_repo(&store, "one"), add_repo(&store, "other"));
    let since = DAY + 10;
    assert_eq!(store.daily_charges(Timestamp(since)).unwrap(), []);

    for (repo, at, tokens) in [
        (one, since - 1, 1),
        (one, since, 2),
        (one, 2 * DAY - 1, 4),
        (one, 2 * DAY, 8),
        (other, 2 * DAY, 16),
    ] {
        insert(&store, |id| attempt(id, repo, at, tokens));
    }
    let begin = |at, tokens| store.write(|it| it.begin_side_run(Timestamp(at), tokens)).unwrap();
    begin(since - 1, 32);
    begin(since, 64);
    let reported = begin(since + 1, 9000);
    store.write(|it| it.end_side_run(reported, 128, "")).unwrap();

    let charges = store.daily_charges(Timestamp(since)).unwrap();
    let mut charges: Vec<_> = charges.iter().map(|it| (it.day.0, it.repo, it.tokens)).collect();
    charges.sort_unstable();
    assert_eq!(
        charges,
        [
            (DAY, None, 192),
            (DAY, Some(one), 6),
            (2 * DAY, Some(one), 8),
            (2 * DAY, Some(other), 16)
        ]
    );
    // These two count only what came after the time that they are given.
    let before = Timestamp(since - 1);
    assert_eq!(store.tokens_by_repo(before).unwrap(), [(one, 14), (other, 16)].into());
    assert_eq!(store.tokens_charged_in_all(before).unwrap(), 222);
}
