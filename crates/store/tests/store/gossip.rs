//! Lines, their clusters, and the fleet's activity.

use driveby_core::{
    Actor, Channel, Cluster, ClusterId, Event, EventKind, Judge, Line, LineId, RepoId, State,
    Timestamp,
};
use driveby_store::StoreError;

use crate::database::Database;

on_both!(
    lines_keep_their_rulings_through_merges,
    each_token_has_its_own_queues_and_a_capped_share_of_the_activity,
    activity_and_side_runs_are_counted
);

fn line(agent: &str, at: i64) -> Line {
    let (agent, at) = (Actor::new(agent, "host", None), Timestamp(at));
    Line { channel: Channel::Gossip, text: "it's slow".into(), agent, at, repo: None, commit: None }
}

fn session(token: &str, number: usize, at: i64) -> Line {
    let said = line(&format!("agent{number}"), at);
    Line { agent: said.agent.holding(&token.parse().unwrap()), ..said }
}

fn lines_keep_their_rulings_through_merges(database: &Database) {
    let store = database.open();
    let [one, two, three] = [1, 2, 3].map(ClusterId);
    let muted =
        Event { at: Timestamp(0), by: Actor::engine(), kind: EventKind::Muted, detail: "".into() };
    let written = store.write(|store| {
        assert!(store.is_first_delivery("a")? && !store.is_first_delivery("a")?);
        for cluster in [one, two, three] {
            let id = store.add_line(&line("ada", cluster.0 * 50_000))?;
            store.save_vectors(&[(id, "old".into())])?;
            store.save_vectors(&[(id, "new".into())])?;
            store.place_lines(&[id], cluster)?;
        }
        store.add_line(&line("bo", 9))?;
        store.pin_lines(&[LineId(1)], Judge::Person)?;
        store.mark_shown(&[LineId(2)])?;
        store.save_cluster(Cluster::new(one, Channel::Gossip), &muted)?;
        store.save_cluster(Cluster::new(three, Channel::Gossip), &muted)?;
        store.merge_clusters(one, two)?;
        store.merge_clusters(two, three)?;
        store.revise_clusters(three)
    });
    assert_eq!(written.unwrap(), store.clusters_revision().unwrap());
    assert_eq!([one, two, three].map(|id| store.heir_of(id).unwrap()), [three; 3]);
    assert_eq!(store.last_cluster().unwrap(), three);
    let marks: Vec<_> =
        store.lines_of(three).unwrap().iter().map(|it| (it.pinned, it.shown)).collect();
    assert_eq!(marks, [(Some(Judge::Person), false), (None, true), (None, false)]);
    assert_eq!(store.lowest_line_of(three).unwrap(), LineId(1));
    assert_eq!(store.lines_since(three, Timestamp(150_000)).unwrap().len(), 1);
    assert_eq!(store.latest_lines_of(three, 2).unwrap()[0].id, LineId(2));
    let days = store.lines_per_day(three, Timestamp(0)).unwrap();
    assert_eq!(days, [(Timestamp(0), 1), (Timestamp(86_400), 2)]);
    assert_eq!(store.line_counts().unwrap(), (4, 1));
    assert_eq!(store.embedded_lines(&[LineId(3), LineId(4)]).unwrap()[0].1, "new");
    assert_eq!(store.mentions(&[three]).unwrap().len(), 3);
    assert_eq!(store.marks().unwrap().into_keys().collect::<Vec<_>>(), [three]);
    assert_eq!(store.clusters_without_a_finding(0).unwrap(), []);
    assert_eq!(store.clusters_to_follow(store.last_followed().unwrap()).unwrap(), []);
    assert_eq!(store.findings_from_gossip(RepoId(1), &State::ALL).unwrap(), []);
    assert!(store.was_delivered("a").unwrap());

    store.write(|store| store.mark_unshown(three)).unwrap();
    assert!(store.lines_of(three).unwrap().iter().all(|it| !it.shown));
}

fn each_token_has_its_own_queues_and_a_capped_share_of_the_activity(database: &Database) {
    let store = database.open();
    let mut said = Vec::from_iter((0..1200).map(|number| session("loud", number, 10)));
    said.extend([session("quiet", 0, 10), line("ada", 10), session("loud", 0, 3600)]);
    for part in [&said[..2], &said[..]] {
        let seen = part.iter().map(|it| (&it.agent, it.at));
        store.write(|store| store.note_activities(seen, 5)).unwrap();
    }
    assert_eq!(store.agent_hours(Timestamp(0), Timestamp(3600)).unwrap(), 5 + 1 + 1 + 1);

    let last = store.write(|store| store.add_lines(&Vec::from_iter(&said))).unwrap();
    assert_eq!(store.line(last).unwrap().unwrap().line, said[1202]);
    assert_eq!(store.tokens_with_unclustered_lines().unwrap(), ["", "loud", "quiet"]);
    let [quiet] = &store.unclustered_lines("quiet", 9).unwrap()[..] else { panic!() };
    store.write(|store| store.queue_for_the_distiller(&[(quiet.id, &quiet.line.agent)])).unwrap();
    assert_eq!(store.tokens_with_unconsidered_lines().unwrap(), ["quiet"]);
    assert_eq!(store.unconsidered_lines("quiet", 9).unwrap()[0], *quiet);
    store.write(|store| store.mark_considered("quiet", &[quiet.id])).unwrap();
    assert!(store.tokens_with_unconsidered_lines().unwrap().is_empty());
}

fn activity_and_side_runs_are_counted(database: &Database) {
    let store = database.open();
    let written = store.write(|store| -> Result<(), StoreError> {
        for (agent, at) in [("ada", 10), ("ada", 20), ("bo", 30), ("ada", 3600), ("ada", 7200)] {
            store.add_line(&line(agent, at))?;
        }
        store.begin_side_run(Timestamp(5), 100)?;
        store.end_side_run(store.begin_side_run(Timestamp(5), 100)?, 7, "said")
    });
    written.unwrap();
    assert_eq!(store.agent_hours(Timestamp(50), Timestamp(3601)).unwrap(), 3);
    assert_eq!(store.tokens_charged(RepoId(1), Timestamp(0)).unwrap(), [0, 107]);
}
