//! What passes the broker, and what does not.

use std::{fs, thread};

use driveby_core::Tokens;
use driveby_sandbox::{Account, BROKER_URL, Credential, End, Protocol};
use driveby_testkit::{Latch, Reply, ScriptedModel};

use crate::models::{KEY, Rig};
use crate::support::eventually;

tests![
    the_model_sees_the_key_and_the_job_does_not,
    a_check_has_no_broker_even_after_an_agent,
    every_protocol_is_metered_streamed_or_not,
    the_model_is_pinned,
    an_answer_arrives_while_the_model_is_still_talking,
    only_plain_model_calls_are_forwarded,
    an_ordinary_error_is_relayed_without_the_key,
    a_redirect_is_not_followed,
    a_credential_command_runs_once_and_again_after_a_401,
];

fn the_model_sees_the_key_and_the_job_does_not() {
    let mut rig = Rig::polite();
    rig.upstream.headers.push(("X-Gateway".into(), "gateway-secret".into()));
    // What is read-only below /tmp is a toolchain from the caller's PATH, and may be huge.
    let (seen, _) = rig.output(
        "post /v1/messages \"$ASK\" -i -H 'x-api-key: own' -H 'authorization: own' \
             -H 'x-gateway: own' -H 'x-route: own' -H 'anthropic-beta: kept'
         env; cat /proc/[0-9]*/{environ,cmdline} 2> /dev/null
         grep -rsa '' /driveby --exclude-dir certificates
         find /tmp /var/tmp /dev/shm -type f -writable -exec cat {} +; true",
    );
    assert!(seen.contains("hello") && seen.contains("HOME="));
    assert!(!seen.contains(KEY) && !seen.contains("gateway-secret"));

    let request = &rig.model.requests()[0];
    assert_eq!(request.header("x-api-key"), Some(KEY));
    assert_eq!(request.header("x-gateway"), Some("gateway-secret"));
    assert_eq!(request.header("anthropic-beta"), Some("kept"));
    assert!(request.headers.iter().all(|(_, value)| value != "own"), "{:?}", request.headers);
}

fn a_check_has_no_broker_even_after_an_agent() {
    let rig = Rig::polite();
    let (_, _still_alive) = rig.output("test -S /driveby/broker.sock");
    let check = rig.bench.run(&format!("test ! -e /driveby/broker.sock && curl -s {BROKER_URL}"));
    assert_eq!(check.end, End::Exited(7), "curl's code for a refused connection");
}

fn every_protocol_is_metered_streamed_or_not() {
    let mut rig = Rig::new(|_| Reply::text("hello").costing(30, 4));
    for (protocol, path) in [
        (Protocol::Anthropic, "/v1/messages?beta=true"),
        (Protocol::OpenAi, "/v1/responses"),
        (Protocol::OpenAi, "/v1/chat/completions"),
    ] {
        rig.upstream.protocol = protocol;
        let (answers, broker) =
            rig.output(&format!("post {path} \"$ASK\"; post {path} \"${{ASK/true/false}}\""));
        assert!(answers.contains("data: ") && answers.matches("hello").count() >= 2, "{answers}");
        let (tokens, model) = (Tokens { input: 60, output: 8 }, Some("asked".into()));
        assert_eq!(broker.account(), Account { tokens, calls: 2, model, stopped: None }, "{path}");
        assert_eq!(rig.model.requests().pop().unwrap().path, path);
    }
    let last = rig.model.requests().pop().unwrap();
    assert_eq!(last.header("authorization"), Some(&*format!("Bearer {KEY}")));
}

fn the_model_is_pinned() {
    let mut rig = Rig::polite();
    let two_models = r#"status /v1/messages "$ASK"; status /v1/messages '{"model": "dearer"}'"#;
    rig.output(two_models);
    rig.allowance.model = Some("chosen".into());
    rig.output(two_models);
    let models: Vec<_> = rig.model.requests().iter().map(|r| r.body["model"].clone()).collect();
    assert_eq!(models, ["asked", "asked", "chosen", "chosen"]);
}

fn an_answer_arrives_while_the_model_is_still_talking() {
    let latch = Latch::default();
    let reply = Reply::text("hello").paused_until(&latch);
    let rig = Rig::new(move |_| reply.clone());
    let answer = || fs::read_to_string(rig.bench.workspace.checkout().join("answer"));
    thread::scope(|scope| {
        scope.spawn(|| rig.output(r#"post /v1/messages "$ASK" > answer"#));
        eventually(|| answer().is_ok_and(|text| text.contains("message_start")));
        assert!(!answer().unwrap().contains("hello"));
        latch.open();
    });
    assert!(answer().unwrap().contains("hello"));
}

fn only_plain_model_calls_are_forwarded() {
    let rig = Rig::polite();
    let (statuses, broker) = rig.output(
        r#"for path in /v1/files /v1/messages/batches /v1/messages/../files /v1/responses; do
               status $path "$ASK" --path-as-is
           done
           status /v1/messages "$ASK" -X GET
           status /v1/messages '{"model": "m", "tools": [{"type": "web_search_20250305"}]}'
           status /v1/messages '{"model": "m", "mcp_servers": [{"name": "x"}]}'
           status /v1/messages 'not JSON'
           status /v1/messages "$ASK" -H 'transfer-encoding: chunked'
           head -c 9000000 /dev/zero | status /v1/messages @-
           status /v1/messages/count_tokens "$ASK""#,
    );
    assert_eq!(statuses.replace('\n', " "), "404 404 404 404 404 400 400 400 411 413 200 ");
    assert_eq!(rig.model.requests().len(), 1);
    assert_eq!(broker.account(), Account { calls: 1, ..Account::default() });
}

fn an_ordinary_error_is_relayed_without_the_key() {
    let rig = Rig::new(|_| Reply::Status(400, format!("prompt is too long for {KEY}")));
    let (answer, broker) = rig.output(r#"post /v1/messages "$ASK" -i"#);
    assert!(answer.starts_with("HTTP/1.1 400"), "{answer}");
    assert!(answer.contains("prompt is too long for [redacted]"), "{answer}");
    assert_eq!(broker.account(), Account { calls: 1, ..Account::default() });
}

fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::start(|_| Reply::text("hello"));
    let url = format!("{}/v1/messages", elsewhere.url());
    let rig = Rig::new(move |_| Reply::Redirect(url.clone()));
    let (status, broker) = rig.output(r#"status /v1/messages "$ASK""#);
    assert_eq!(status, "429\n");
    assert!(broker.account().stopped.unwrap().to_string().contains("HTTP 307"));
    assert!(elsewhere.requests().is_empty());
}

fn a_credential_command_runs_once_and_again_after_a_401() {
    let mut rig = Rig::new(|request| match request.number {
        2 | 4.. => Reply::Status(401, "expired".into()),
        _ => Reply::text("hello"),
    });
    let runs = rig.bench.scratch.path().join("runs");
    let command = format!("echo >> {0}; echo token-$(grep -c '' {0})", runs.display());
    rig.upstream.credential = Credential::Command(command);
    let (statuses, broker) = rig.output(r#"for _ in 1 2 3 4; do status /v1/messages "$ASK"; done"#);
    assert_eq!(statuses, "200\n200\n200\n429\n");
    let requests = rig.model.requests();
    let keys: Vec<_> = requests.iter().filter_map(|request| request.header("x-api-key")).collect();
    assert_eq!(keys, ["token-1", "token-1", "token-1", "token-2", "token-2", "token-3"]);
    assert_eq!(broker.scrub("token-1 token-3"), "[redacted] [redacted]");
}
