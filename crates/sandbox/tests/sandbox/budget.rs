//! When a broker stops: a spent allowance, or an outage.

use std::net::{SocketAddr, TcpListener};

use driveby_core::Tokens;
use driveby_sandbox::{Account, Credential, End, Extras, Limit, Protocol, Stop};
use driveby_testkit::{Latch, Reply};
use rustix::net::{AddressFamily, SocketType, bind, socket};

use crate::models::{KEY, Rig};

tests![
    fifty_calls_at_once_stay_within_the_allowance,
    a_job_that_ignores_its_budget_is_ended,
    a_call_that_the_job_walks_away_from_keeps_its_reservation,
    a_brief_overload_is_retried_unseen,
    a_storm_is_an_outage_that_costs_nothing,
    trouble_with_the_account_is_an_outage_at_once,
    an_upstream_that_cannot_be_used_is_an_outage,
    a_broken_stream_is_an_outage_and_keeps_its_reservation,
];

const FIFTY_AT_ONCE: &str = r#"for _ in $(seq 50); do status /v1/messages "$ASK" & done; wait"#;
const TWICE: &str = r#"status /v1/messages "$ASK"; status /v1/messages "$ASK""#;

#[track_caller]
fn outage(account: &Account) -> &str {
    match &account.stopped {
        Some(Stop::Outage(why)) => why,
        other => panic!("{other:?} is no outage"),
    }
}

fn fifty_calls_at_once_stay_within_the_allowance() {
    let output_limit = |body: &serde_json::Value| body["max_tokens"].as_u64().unwrap();
    let mut rig = Rig::new(move |r| Reply::text("hello").costing(2000, output_limit(&r.body)));
    rig.allowance.tokens = 34_000;
    let broker = rig.broker();
    rig.run(&broker, FIFTY_AT_ONCE, &Extras::default());

    let limits: Vec<_> = rig.model.requests().iter().map(|r| output_limit(&r.body)).collect();
    assert!(matches!(limits[..], [4000, 4000, 4000, 4000, 4000, ..2000]), "{limits:?}");
    let account = broker.account();
    assert_eq!(account.tokens, Tokens { input: 12_000, output: limits.iter().sum() });
    assert!(account.tokens.total() <= 34_000);
    assert_eq!((account.calls, account.stopped), (6, Some(Stop::OutOfTokens)));
}

fn a_job_that_ignores_its_budget_is_ended() {
    let mut rig = Rig::polite();
    rig.allowance.calls = 3;
    let broker = rig.broker();
    let forever = r#"while :; do post /v1/messages "$ASK" -i; sleep 0.05; done"#;
    let ran = rig.run(&broker, forever, &Extras::default());
    assert_eq!(ran.finished.end, End::OverLimit(Limit::Model));
    let refusal = ran.stdout.split_once("HTTP/1.1 429").unwrap().1;
    assert!(refusal.contains("x-should-retry: false") && !refusal.contains("hello"));
    assert_eq!(rig.model.requests().len(), 3);
    assert_eq!(broker.account().stopped, Some(Stop::OutOfCalls));
}

fn a_call_that_the_job_walks_away_from_keeps_its_reservation() {
    let latch = Latch::default();
    let reply = Reply::text("hello").paused_until(&latch);
    let rig = Rig::new(move |_| reply.clone());
    let (_, broker) = rig.output(r#"read -r < <(post /v1/messages "$ASK")"#);
    let account = broker.account();
    assert_eq!((account.tokens.output, account.stopped), (4000, None));
    latch.open();
}

fn a_brief_overload_is_retried_unseen() {
    let rig = Rig::new(|request| match request.number {
        0 => Reply::Status(529, "overloaded".into()),
        _ => Reply::text("hello"),
    });
    let (statuses, broker) = rig.output(TWICE);
    assert_eq!(statuses, "200\n200\n");
    let account = broker.account();
    assert_eq!((account.tokens.total(), account.calls, account.stopped), (220, 2, None));
}

fn a_storm_is_an_outage_that_costs_nothing() {
    let rig = Rig::new(|_| Reply::Status(529, format!("overloaded, {KEY}")));
    let broker = rig.broker();
    let ran = rig.run(&broker, FIFTY_AT_ONCE, &Extras::default());
    assert!(ran.stdout.lines().all(|status| status == "429"), "{}", ran.stdout);
    let account = broker.account();
    assert_eq!(outage(&account), "HTTP 529: overloaded, [redacted]");
    assert_eq!(account.tokens.total(), 0);
    let forwarded = rig.model.requests().len();
    assert!(forwarded <= 24, "three tries for each of eight calls, not {forwarded}");
    assert_eq!(rig.run(&broker, TWICE, &Extras::default()).stdout, "429\n429\n");
}

fn trouble_with_the_account_is_an_outage_at_once() {
    for (status, message) in [
        (400, "Your credit balance is too low"),
        (401, "bad key"),
        (402, "pay up"),
        (403, "forbidden"),
        (404, "no such model"),
    ] {
        let rig = Rig::new(move |_| Reply::Status(status, message.into()));
        let (statuses, broker) = rig.output(TWICE);
        assert_eq!((&*statuses, rig.model.requests().len()), ("429\n429\n", 1));
        let account = broker.account();
        assert!(outage(&account).starts_with(&format!("HTTP {status}")));
        assert_eq!((account.tokens.total(), account.calls), (0, 0));
    }
}

fn an_upstream_that_cannot_be_used_is_an_outage() {
    let mut rig = Rig::polite();
    // Bound but not listening, so it refuses connections and no other test can take its port.
    let socket = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    bind(&socket, &SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
    let closed = TcpListener::from(socket);
    for (url, credential, cause) in [
        (format!("http://{}", closed.local_addr().unwrap()), Credential::None, "cannot connect"),
        ("no URL".into(), Credential::None, "must start with https://"),
        (rig.model.url(), Credential::Command("echo key; exit 3".into()), "credential command"),
    ] {
        (rig.upstream.base_url, rig.upstream.credential) = (url, credential);
        let (statuses, broker) = rig.output(TWICE);
        let account = broker.account();
        assert!(outage(&account).contains(cause), "{account:?}");
        assert_eq!((&*statuses, account.tokens.total()), ("429\n429\n", 0));
    }
}

fn a_broken_stream_is_an_outage_and_keeps_its_reservation() {
    for reply in [Reply::CutOff, Reply::StreamError("overloaded_error".into())] {
        let mut rig = Rig::new(move |_| reply.clone());
        for (protocol, path) in [(Protocol::Anthropic, "messages"), (Protocol::OpenAi, "responses")]
        {
            rig.upstream.protocol = protocol;
            let (statuses, broker) = rig.output(&TWICE.replace("messages", path));
            assert_eq!(statuses, "200\n429\n");
            let account = broker.account();
            assert!(!outage(&account).is_empty() && account.tokens.output >= 4000, "{account:?}");
        }
    }
}
