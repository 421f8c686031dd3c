//! Insights, their notices, and what a watch remembers.

use driveby_core::insight::{
    Context, Evidence, Insight, Notice, Observation, Outlet, Reaction, Reader, Signal, Urgency,
    Witness, decide,
};
use driveby_core::{RepoId, Timestamp};
use driveby_store::{MemoryKind, Store};

use crate::database::Database;
use crate::samples::add_repo;

on_both![a_notice_is_found_for_as_long_as_it_waits, a_memory_is_replaced_and_forgotten];

fn raised(store: &Store, repo: RepoId) -> (Insight, Notice) {
    let evidence = [Evidence::Log { excerpt: "failed".into() }];
    let seen = Observation {
        next_step: Some("Mend it".into()),
        urgency: Urgency::Now,
        ..Observation::new(Signal::CiRed, "key", "It fails", evidence).unwrap()
    };
    let (developer, context) = ("ann".into(), Context::default());
    let reader = Reader::fresh(&developer, &context);
    let (id, decision) = (store.write(|it| it.next_insight()).unwrap(), decide(&seen, 1, &reader));
    let insight = Insight {
        id,
        repo,
        seen,
        witness: Witness { source: "ci".into(), clone: "/a".into() },
        noticed_at: Timestamp(10),
        first_evidence: 1,
        withdrawn_at: None,
        is_unwatched: false,
        finding: None,
        posted: false,
        opinion: None,
    };
    let notice = Notice {
        insight: id,
        developer: "ann".into(),
        decision,
        frozen: decision.action,
        decided_at: Timestamp(10),
        after_feedback: false,
        told: [].into(),
        first_told_at: None,
        reaction: None,
        snoozed_until: None,
        lapsed: None,
    };
    (insight, notice)
}

fn a_notice_is_found_for_as_long_as_it_waits(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "/a");
    let (mut insight, mut notice) = raised(&store, repo);
    let save = |insight: &Insight, notice: &Notice| {
        store.write(|store| store.save_insight(insight).and(store.save_notice(notice))).unwrap();
    };
    let (ann, waits) = ("ann".into(), |at| store.has_notice_for_a_hook(Timestamp(at)).unwrap());
    save(&insight, &notice);
    assert_eq!(store.standing_notices(repo, &ann).unwrap(), [notice.clone()]);
    let spent = |later: i64| store.raised_around(&ann, Timestamp(10 + later)).unwrap();
    assert_eq!([-86_400, -60, 86_399, 86_400].map(spent), [0, 1, 1, 0]);
    assert!(waits(10));

    notice.tell(Outlet::Hook, Timestamp(11));
    save(&insight, &notice);
    assert!(!waits(99));
    notice.reaction = Some((Reaction::Later, Timestamp(12)));
    notice.snooze(Timestamp(50));
    save(&insight, &notice);
    assert_eq!([49, 50].map(waits), [false, true]);
    assert_eq!(store.reactions(&ann).unwrap(), [(Signal::CiRed, Reaction::Later)]);

    insight.withdrawn_at = Some(Timestamp(60));
    save(&insight, &notice);
    assert!(!waits(99) && store.standing_insights(repo).unwrap().is_empty());
    assert_eq!(store.insight_for(repo, &insight.seen).unwrap(), Some(insight.clone()));
    store.write(|store| store.supersede_insight(insight.id)).unwrap();
    assert_eq!(store.insight_for(repo, &insight.seen).unwrap(), None);
    assert_eq!(store.insights(repo).unwrap(), [insight]);
    assert_eq!(store.notices(repo).unwrap(), [notice]);
    assert_eq!(store.drafted_around(repo, Timestamp(0)).unwrap(), 0);
}

fn a_memory_is_replaced_and_forgotten(database: &Database) {
    let store = database.open();
    let repo = add_repo(&store, "/a");
    let (kind, other) = (MemoryKind::Vantage, MemoryKind::PatrolRun);
    let written = store.write(|store| {
        for (kind, name, value) in [(kind, "a", 1), (kind, "a", 2), (kind, "b", 3), (other, "a", 4)]
        {
            store.remember(repo, kind, name, &value)?;
        }
        store.forget(repo, kind, "b")
    });
    written.unwrap();
    assert_eq!(store.watch_memories::<u32>(repo, kind).unwrap(), [2]);
    assert_eq!(store.watch_memory(repo, other, "a").unwrap(), Some(4));
}
