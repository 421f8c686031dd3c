//! A store of format 1 must be of use to every later release. The engine's own records in it are
//! read by tests beside their types.

#[cfg(feature = "temporal")]
mod rarities;
#[cfg(feature = "temporal")]
mod specimens;
#[cfg(feature = "temporal")]
mod writer;

use std::iter::repeat;
use std::sync::LazyLock;

use driveby_core::insight::{Insight, Notice, Signal};
use driveby_core::revert::{Landing, Scan};
use driveby_core::{
    Actor, Attempt, Breaker, Cluster, Demotion, Event, Filing, Finding, Flood, IncomingIssue,
    Judge, Line, Pause, Proposal, Repository,
};
use driveby_store::{FollowedInstallation, IssuedToken, MemoryKind, RetroItem, SessionTally};
use driveby_testkit::{Backup, FORMAT_1, Postgres};

use crate::world::{Repo, World};

static FILE: LazyLock<&str> = LazyLock::new(|| {
    #[cfg(feature = "temporal")]
    if std::env::var_os("DRIVEBY_REWRITE_FORMAT").is_some() {
        writer::write_anew(FORMAT_1);
    }
    FORMAT_1
});

/// As it is once restored, and so migrated.
fn restored(place: &Repo) -> String {
    place.ok(&["store", "restore", *FILE]);
    place.ok(&["store", "backup", "restored.jsonl"]);
    place.read("restored.jsonl")
}

#[test]
fn every_table_has_a_row_in_the_newest_format() {
    let Backup(tables) = Backup::parse(&restored(&World::init(&[])));
    let empty = Vec::from_iter(tables.iter().filter(|(_, rows)| rows.is_empty()).map(|it| &it.0));
    assert!(tables.len() > 30 && empty.is_empty(), "writer.rs must give a row to {empty:?}");
}

#[test]
fn format_1_restores_on_both_databases_and_every_kind_of_record_reads_whole() {
    let world = World::init(&[]);
    let on_postgres = world.with_env("DRIVEBY_DATABASE_URL", Postgres::shared().new_database());
    let text = restored(&world);
    assert!(text == restored(&on_postgres));

    let backup = Backup::parse(&text);
    macro_rules! read {
        ($($table:ident: $record:ty,)*) => {
            vec![$((stringify!($table), backup.reads_whole::<$record>(stringify!($table), "body"))),*]
        };
    }
    let mut read = read! {
        repos: Repository,
        findings: Finding,
        attempts: Attempt,
        proposals: Proposal,
        landings: Landing,
        scans: Scan,
        demotions: Demotion,
        incoming_issues: IncomingIssue,
        filings: Filing,
        breaker: Breaker,
        pause: Pause,
        floods: Flood,
        events: Event,
        lines: Line,
        clusters: Cluster,
        session_tallies: SessionTally,
        retro_items: RetroItem,
        insights: Insight,
        notices: Notice,
        tokens: IssuedToken,
        installations: FollowedInstallation,
    };
    read.push(("lines", backup.reads_whole::<Judge>("lines", "pinned")));
    read.push(("retro_queue", backup.reads_whole::<Actor>("retro_queue", "agent")));
    read.push(("watch_memory", backup.reads_whole::<MemoryKind>("watch_memory", "kind")));
    let missing = read.iter().flat_map(|(table, it)| it.missing().into_iter().zip(repeat(table)));
    // An alias, which is never written.
    let missing = Vec::from_iter(missing.filter(|(variant, _)| variant != "forgejo"));
    assert!(missing.is_empty(), "no record has {missing:?}; see docs/store.md");
    for signal in Signal::BUILT_IN {
        backup.with_json("signal", signal).reads_whole::<Insight>("insights", "body");
    }
}

/// It rests on the wording of serde's errors.
#[test]
fn a_variant_that_no_record_has_is_noticed() {
    let backup = Backup::parse(&std::fs::read_to_string(*FILE).unwrap());
    let missing = backup.with("state", "held").reads_whole::<Finding>("findings", "body").missing();
    assert!(missing.contains(&"landed".into()) && !missing.contains(&"held".into()), "{missing:?}");
}
