//! Any command as the agent.

use std::time::Duration;

use driveby_agent::Backend;
use driveby_testkit::Reply;
use libtest_mimic::Trial;

use crate::support::{BROKEN, Bench, GO, done, stopped};

pub(crate) fn tests() -> Vec<Trial> {
    trials![
        reads_the_prompt_and_answers_on_standard_output,
        reaches_the_model_by_the_usual_variables,
        is_told_when_it_has_no_model_to_call,
        stops_at_the_time_limit,
        a_reviewer_cannot_write,
        a_go_from_a_command_that_fails_does_not_count,
    ]
}

const CALL: &str = r#"curl -s "$OPENAI_BASE_URL/chat/completions" \
    -H "authorization: Bearer $OPENAI_API_KEY" -H 'content-type: application/json' \
    -d '{"model":"any","messages":[{"role":"user","content":"Hello."}]}'"#;

fn with_a_model(command: &str) -> Bench {
    Bench::replying(Backend::Command(command.into()), [Reply::text("Greetings.")])
}

fn alone(command: &str) -> Bench {
    let mut bench = with_a_model(command);
    bench.agent.upstream = None;
    bench
}

fn reads_the_prompt_and_answers_on_standard_output() {
    let bench = alone("cat > prompt; echo noise >&2; echo $DRIVEBY_ROLE $DRIVEBY_INSIDE_AGENT");
    let session = bench.fix();
    assert_eq!(done(&session), "fixer 1");
    assert!(bench.read("prompt").starts_with(include_str!("../../prompts/fixer.md")));
    assert!(bench.read("prompt").contains("| add.sh:1\n"));
    assert_eq!(session.transcript, "agent:\n    fixer 1\nstandard error:\n    noise\n");
    assert_eq!((session.run.model, session.run.tokens.total()), (None, 0));
}

fn reaches_the_model_by_the_usual_variables() {
    let mut bench = with_a_model(CALL);
    bench.agent.model = Some("pinned".into());
    let session = bench.fix();
    assert!(done(&session).contains("Greetings."));
    assert_eq!((session.run.model.as_deref(), session.run.tokens.total()), (Some("pinned"), 110));
}

fn is_told_when_it_has_no_model_to_call() {
    assert!(stopped(&alone(CALL).fix()).contains("no upstream is configured"));
}

fn stops_at_the_time_limit() {
    let mut bench = alone("sleep 600");
    bench.agent.timeout = Duration::from_millis(200);
    assert!(stopped(&bench.fix()).contains("time limit"));
}

fn a_reviewer_cannot_write() {
    let bench =
        alone(&format!("echo changed > add.sh; test $DRIVEBY_ROLE = reviewer && echo '{GO}'"));
    assert!(done(&bench.review()).as_ref().unwrap()[0].go);
    assert_eq!(bench.read("add.sh"), BROKEN);
}

fn a_go_from_a_command_that_fails_does_not_count() {
    let session = alone(&format!("echo '{GO}'; echo broken >&2; exit 3")).review();
    assert_eq!(stopped(&session), "command exited with 3\nbroken");
}
