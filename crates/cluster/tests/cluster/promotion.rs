use driveby_cluster::{Embedder, LineId, MOST_LINES_SHOWN, Planner, Promotion, Question};

use crate::stream::{FULL_DISK, GOSSIP, LEXICAL, MODEL, SLOW_CHECK, Stream};
use crate::{labelled, ranking};

struct Fleet {
    stream: Stream,
    planner: Planner,
}

impl Fleet {
    fn new(embedder: &'static Embedder) -> Self {
        Self { stream: Stream::new(embedder), planner: Planner::default() }
    }

    fn hear(&mut self, agent: usize, text: &str) -> Option<Question> {
        let line = self.stream.say(text);
        self.planner.heard(line, labelled::agent(agent));
        self.planner.question(&self.stream.clustering, line)
    }

    /// Each from another agent. Only the last may give rise to a question.
    fn hear_three(&mut self, texts: [&str; 3]) -> Question {
        assert_eq!([self.hear(0, texts[0]), self.hear(1, texts[1])], [None, None]);
        self.hear(2, texts[2]).unwrap()
    }

    fn answer(&mut self, question: &Question, groups: &[&[i64]]) -> Vec<Promotion> {
        let groups: Vec<_> =
            groups.iter().map(|ids| ids.iter().copied().map(LineId).collect()).collect();
        let outcome = self.planner.answer(&mut self.stream.clustering, question, &groups).unwrap();
        self.stream.store(outcome.changes);
        outcome.promotions
    }
}

#[test]
fn three_agents_paraphrases_are_promoted_once() {
    let mut fleet = Fleet::new(&MODEL);
    let question = fleet.hear_three(SLOW_CHECK);
    let promotions = fleet.answer(&question, &[&[0, 1, 2]]);
    let (cluster, evidence) = (fleet.stream.cluster(LineId(0)), [0, 1, 2].map(LineId).to_vec());
    assert_eq!(promotions, [Promotion { cluster, evidence }]);
    let question = fleet.hear_three(FULL_DISK);
    assert_eq!(fleet.answer(&question, &[&[0, 1, 2], &[3, 4, 5]]).len(), 1);
    assert_eq!(fleet.hear(7, "nix flake check takes forever"), None);
}

#[test]
fn what_the_distiller_sets_apart_stays_apart_and_invented_lines_count_for_nothing() {
    for groups in [&[&[0, 1, 1, 77][..], &[1, 2]][..], &[]] {
        let mut fleet = Fleet::new(&MODEL);
        let question = fleet.hear_three(SLOW_CHECK);
        assert_eq!(fleet.answer(&question, groups), []);
        fleet.stream.restart();
        fleet.stream.say("nix flake check takes forever");
        fleet.stream.review();
        assert!(!fleet.stream.together(&[LineId(0), LineId(2)]));
        assert_eq!(fleet.stream.together(&[LineId(0), LineId(1)]), !groups.is_empty());
    }
}

#[test]
fn the_distiller_cannot_undo_a_person_s_split() {
    let mut fleet = Fleet::new(&MODEL);
    let question = fleet.hear_three(SLOW_CHECK);
    let (_, changes) = fleet.stream.clustering.split(&[LineId(2)]).unwrap();
    fleet.stream.store(changes);
    assert_eq!(fleet.answer(&question, &[&[0, 1, 2]]), []);
    assert!(!fleet.stream.together(&[LineId(0), LineId(2)]));
}

#[test]
fn one_agent_is_never_promoted_and_cannot_drown_the_others() {
    for seed in 0..4 {
        let (mut random, mut fleet) = (fastrand::Rng::with_seed(seed), Fleet::new(&LEXICAL));
        for _ in 0..500 {
            let text = format!("the nightly build took {} minutes", random.u64(..=seed * 60));
            assert_eq!(fleet.hear(0, &text), None);
        }
        let all: Vec<i64> = (0..500).collect();
        let unasked = Question { lines: all.iter().copied().map(LineId).collect() };
        let mut credulous = Planner::default();
        unasked.lines.iter().for_each(|&line| credulous.heard(line, labelled::agent(0)));
        let groups = [unasked.lines.clone()];
        let outcome = credulous.answer(&mut fleet.stream.clustering, &unasked, &groups).unwrap();
        assert_eq!(outcome.promotions, []);
        fleet.stream.store(outcome.changes);

        assert_eq!(fleet.hear(1, "the nightly build took ages"), None);
        let question = fleet.hear(2, "nightly build took many minutes").unwrap();
        assert!(question.lines.contains(&LineId(500)) && question.lines.len() <= MOST_LINES_SHOWN);
    }
}

#[test]
fn a_cluster_that_is_always_turned_down_is_asked_about_ever_less() {
    let (mut fleet, mut calls) = (Fleet::new(&LEXICAL), 0);
    for agent in 0..200 {
        if let Some(question) = fleet.hear(agent, "it broke") {
            assert!(question.lines.len() <= MOST_LINES_SHOWN);
            assert_eq!(fleet.answer(&question, &[]), []);
            calls += 1;
        }
    }
    assert!((2..=15).contains(&calls), "{calls}");
}

#[test]
fn a_distiller_that_answers_from_the_labels_finds_the_causes_in_few_calls() {
    let promoted = labelled::promote(MODEL.id(), &GOSSIP).unwrap();
    assert!(promoted.precision >= 0.95, "{}", promoted.precision);
    assert!(promoted.recall >= 0.8, "{}", promoted.recall);
    assert!(promoted.calls * 5 <= GOSSIP.len(), "{}", promoted.calls);
    assert_eq!(promoted.duplicates, 0);
}

#[test]
fn a_team_with_one_token_is_promoted_and_its_invented_sessions_earn_no_more_questions() {
    let mut fleet = Fleet::new(&LEXICAL);
    let mut questions = Vec::new();
    for number in 0..200 {
        let line = fleet.stream.say("the build cache is stale again");
        fleet.planner.heard(line, ranking::session("team", number));
        if let Some(question) = fleet.planner.question(&fleet.stream.clustering, line) {
            assert_eq!(fleet.answer(&question, &[]), []);
            questions.push(question);
        }
    }
    assert_eq!(Vec::from_iter(questions.iter().map(|it| it.lines.len())), [3, 5]);
    let lines = Vec::from_iter(questions[0].lines.iter().map(|line| line.0));
    assert_eq!(fleet.answer(&questions[0], &[&lines]).len(), 1);
}
