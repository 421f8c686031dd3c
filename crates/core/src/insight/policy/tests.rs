use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::insight::{Context, Evidence, Grounds, Reaction, Signal};
use crate::{Builtin, Check, Location};

fn lines(count: u32) -> impl Iterator<Item = Evidence> {
    (1..=count).map(|line| Evidence::line("docs/a.md".parse().unwrap(), line, "make old"))
}

fn pressing() -> Observation {
    Observation {
        next_step: Some("Update the page".into()),
        urgency: Urgency::Days,
        ..Observation::new(Signal::BrokenAssumption, "old", "`old` is gone", lines(1)).unwrap()
    }
}

fn judge(seen: &Observation, context: serde_json::Value, reactions: &[Reaction]) -> (Action, Why) {
    let context: Context = serde_json::from_value(context).unwrap();
    let developer = "Ann@example.com".into();
    let reader = Reader { reactions, ..Reader::fresh(&developer, &context) };
    let decision = decide(seen, 1, &reader);
    (decision.action, decision.why)
}

fn after(change: impl FnOnce(&mut Observation)) -> (Action, Why) {
    let mut seen = pressing();
    change(&mut seen);
    judge(&seen, json!({}), &[])
}

#[test]
fn the_sceptic_can_only_keep_a_warning_back_and_not_one_on_an_always_topic() {
    let judged = |seen: &Observation, context, scrutiny| {
        let (developer, context) = ("ann".into(), serde_json::from_value(context).unwrap());
        let decision = decide(seen, 1, &Reader { scrutiny, ..Reader::fresh(&developer, &context) });
        (decision.action, decision.why)
    };
    let (seen, minor) = (pressing(), Observation { urgency: Urgency::Someday, ..pressing() });
    assert_eq!(judged(&seen, json!({}), Scrutiny::Doubted), (Action::Silent, Why::Doubted));
    assert_eq!(judged(&seen, json!({}), Scrutiny::Awaited).1, Why::AwaitsTheSceptic);
    assert_eq!(
        judged(&minor, json!({}), Scrutiny::Awaited),
        judged(&minor, json!({}), Scrutiny::Upheld)
    );
    let always = json!({"preferences": {"always": [seen.signal]}});
    assert_eq!(judged(&seen, always, Scrutiny::Doubted).0, Action::Notify);
}

#[test]
fn a_notification_needs_each_of_the_five() {
    assert_eq!(after(|_| {}), (Action::Notify, Why::AllFive));
    assert_eq!(after(|it| it.confidence = Confidence::Possible), (Action::Silent, Why::Unsure));
    assert_eq!(after(|it| it.urgency = Urgency::Weeks), (Action::Silent, Why::NotCostlySoon));
    assert_eq!(after(|it| it.next_step = Some(" ".into())), (Action::Silent, Why::NoNextStep));
    assert_eq!(after(|it| it.signal = Signal::StaleBranch), (Action::Silent, Why::Unwelcome));
    let changed_by = |author: &str| {
        after(|it| {
            it.concerns.authors = vec![author.into()];
            it.concerns.in_view = vec!["docs/a.md".parse().unwrap()];
        })
    };
    assert_eq!(changed_by("ANN@example.com"), (Action::Silent, Why::Obvious));
    assert_eq!(changed_by("bob@example.com").0, Action::Notify);
}

#[test]
fn a_guess_is_discarded_a_doubt_is_asked_and_a_check_makes_a_draft() {
    assert_eq!(after(|it| it.confidence = Confidence::Guess).0, Action::Discard);
    let doubt = |it: &mut Observation| {
        (it.confidence, it.question) = (Confidence::Possible, Some("Is it still used?".into()));
    };
    assert_eq!(after(doubt).0, Action::Question);
    let fixable = Observation {
        urgency: Urgency::Someday,
        check: Some(Check::Builtin(Builtin::Typo)),
        location: Some(Location::new("a.md".parse().unwrap(), "wrod", 1, None)),
        ..pressing()
    };
    assert_eq!(judge(&fixable, json!({}), &[]).0, Action::Draft);
    let careful = json!({"preferences": {"review_style": "Ask-First"}});
    assert_eq!(judge(&fixable, careful, &[]), (Action::Question, Why::AskFirst));
}

#[test]
fn growing_evidence_raises_what_was_silent() {
    let with = |count| {
        after(|it| {
            (it.confidence, it.urgency) = (Confidence::Possible, Urgency::Weeks);
            it.evidence = Grounds::new(lines(count)).unwrap();
        })
    };
    assert_eq!([with(2).0, with(3).0], [Action::Silent, Action::Notify]);
}

#[test]
fn a_conflict_interrupts_only_those_whose_branch_it_is() {
    let mut seen = Observation { signal: Signal::Conflict, ..pressing() };
    seen.concerns.branches = vec!["a".into(), "b".into()];
    assert_eq!(judge(&seen, json!({}), &[]), (Action::Silent, Why::NotTheirs));
    assert_eq!(judge(&seen, json!({"focus": {"branches": ["b"]}}), &[]).0, Action::Notify);
}

#[test]
fn a_topic_is_a_signal_a_path_or_a_whole_word() {
    let never = |topic| judge(&pressing(), json!({"preferences": {"never": [topic]}}), &[]).1;
    for topic in ["Broken-Assumption", "docs", "**/*.MD", "OLD"] {
        assert_eq!(never(topic), Why::NeverTopic, "{topic}");
    }
    assert_eq!([never("ol"), never("src")], [Why::AllFive; 2]);
    let always = json!({"preferences": {"always": ["docs"]}});
    assert_eq!(judge(&pressing(), always, &[Reaction::Noise; 9]).0, Action::Notify);
}

#[test]
fn nothing_holds_back_a_critical_advisory() {
    let seen = Observation { signal: Signal::Advisory, severity: Severity::Critical, ..pressing() };
    let context = json!({"preferences": {"never": ["advisory"], "tolerance": "low"}});
    let reader = Reader {
        developer: &"ann".into(),
        context: &serde_json::from_value(context).unwrap(),
        reactions: &[Reaction::Noise; 50],
        has_dismissed_it: true,
        has_budget_left: false,
        is_too_soon: true,
        scrutiny: Scrutiny::Doubted,
    };
    assert_eq!(decide(&seen, 1, &reader).action, Action::Notify);
}

#[test]
fn an_observation_cannot_be_made_or_read_without_evidence() {
    assert!(Observation::new(Signal::Lint, "k", "m", []).is_err());
    for evidence in [json!([]), json!([{"kind": "log", "excerpt": " "}]), json!(null)] {
        let mut seen = serde_json::to_value(pressing()).unwrap();
        assert!(serde_json::from_value::<Observation>(seen.clone()).is_ok());
        seen["evidence"] = evidence;
        assert!(serde_json::from_value::<Observation>(seen).is_err());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn five_noise_ratings_silence_a_signal_whatever_came_before(
        signal in prop::sample::select(Signal::BUILT_IN.to_vec()),
        tolerance in prop::sample::select(vec!["low", "normal", "high"]),
        mut past in prop::collection::vec(
            prop::sample::select(vec![Reaction::Useful, Reaction::ActedOn, Reaction::Later]),
            0..200,
        ),
    ) {
        past.extend([Reaction::Noise; 5]);
        let context = json!({"preferences": {"tolerance": tolerance, "trusted": [signal]}});
        let seen = Observation { signal, severity: Severity::High, ..pressing() };
        prop_assert_eq!(judge(&seen, context, &past), (Action::Silent, Why::Unwelcome));
    }
}
