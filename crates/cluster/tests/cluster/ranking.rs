use driveby_cluster::{LineId, Mention, SpreadCap, Tally, turns};
use driveby_core::{Actor, Timestamp};

use crate::labelled::agent;

const DAY: i64 = 24 * 3600;
const NOW: Timestamp = Timestamp(10_000 * DAY);

pub(crate) fn session(token: &str, number: usize) -> Actor {
    agent(number).holding(&token.parse().unwrap())
}

/// Each is an agent, and how long ago it spoke.
fn mentions(said: &[(Actor, i64)]) -> Vec<Mention<'_>> {
    let numbered = (1..).map(LineId).zip(said);
    numbered
        .map(|(line, (agent, age))| Mention { line, agent, at: Timestamp(NOW.0 - age) })
        .collect()
}

fn tally(mentions: &[Mention<'_>]) -> Tally {
    let mut tally = Tally::default();
    mentions.iter().for_each(|mention| tally.hear(*mention, SpreadCap::default()));
    tally
}

fn score(said: &[(Actor, i64)]) -> f64 {
    tally(&mentions(said)).heat(SpreadCap::default()).score(NOW)
}

#[test]
fn one_agent_saying_it_500_times_never_recurs_whatever_the_order() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let span = random.choice([1, DAY, 30 * DAY, 9000 * DAY]).unwrap();
        let said = Vec::from_iter((0..500).map(|_| (agent(0), random.i64(0..span))));
        let mut all = mentions(&said);
        let loud = tally(&all);
        assert_eq!((loud.lines(), loud.recurs()), (500, false), "seed {seed}");
        assert!(score(&said) <= 2.0);
        random.shuffle(&mut all);
        assert_eq!(tally(&all), loud);
    }
}

#[test]
fn frequency_recency_and_spread_each_count() {
    let (once, twice) = (score(&[(agent(0), 0)]), score(&[(agent(0), 0), (agent(0), 0)]));
    assert!((once - 1.0).abs() < 1e-6 && (twice - 1.5).abs() < 1e-6);
    assert!((score(&[(agent(0), 7 * DAY)]) - 0.5).abs() < 1e-6);
    assert!(score(&[(agent(0), 0), (agent(1), 0)]) > twice);
}

#[test]
fn a_token_counts_as_several_agents_and_never_as_more_than_the_cap() {
    let team = Vec::from_iter((0..3).map(|number| (session("team", number), 0)));
    assert!(tally(&mentions(&team)).recurs());

    let mut flood = Vec::from_iter((0..20_000).map(|number| (session("loud", number / 2), 0)));
    let alone = tally(&mentions(&flood));
    assert_eq!((alone.lines(), alone.agents(), alone.only_token()), (20_000, 5, Some("loud")));
    assert!(score(&flood) < 5.001);
    assert!(score(&Vec::from_iter((0..6).map(|number| (agent(number), 0)))) > score(&flood));

    flood.splice(..0, team);
    let together = tally(&mentions(&flood));
    assert_eq!((together.agents(), together.only_token()), (8, None));
}

#[test]
fn merging_and_forgetting_give_what_counting_afresh_does() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let said = Vec::from_iter((0..60).map(|_| match random.usize(0..3) {
            0 => (agent(random.usize(0..3)), random.i64(0..DAY)),
            token => (session(&token.to_string(), random.usize(0..9)), random.i64(0..DAY)),
        }));
        let all = mentions(&said);
        let gist = |it: &Tally| (it.lines(), it.agents(), it.last(), it.witnesses(99));
        let mut merged = tally(&all[..25]);
        merged.absorb(tally(&all[25..]), SpreadCap::default());
        assert_eq!(gist(&merged), gist(&tally(&all)), "seed {seed}");
        if merged.forget(all[0]) {
            assert_eq!(gist(&merged), gist(&tally(&all[1..])), "seed {seed}");
        }
    }
}

#[test]
fn only_a_few_of_one_tokens_clusters_come_before_the_others() {
    let ranking = [vec![Some("loud"); 25], vec![None, Some("quiet")]].concat();
    assert_eq!(turns(ranking), [vec![0; 10], vec![1; 10], vec![2; 5], vec![0; 2]].concat());
}
