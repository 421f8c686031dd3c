//! A job that calls a scripted model with curl.

use driveby_sandbox::{
    AgentFinished, Allowance, BROKER_URL, Broker, Credential, End, Extras, Job, Protocol, Upstream,
};
use driveby_testkit::{Reply, Request, ScriptedModel};

use crate::support::{Bench, PATIENCE};

pub(crate) const KEY: &str = "key-4f1c-for-the-model";

/// `post PATH BODY [CURL_OPTION]…` prints the answer; `status` prints only its status.
const FUNCTIONS: &str = r#"
    post() { curl -sSN --data-binary "$2" "${@:3}" "$BROKER$1"; }
    status() { post "$@" -o /dev/null -w '%{http_code}\n'; }
    ASK='{"model": "asked", "stream": true, "max_tokens": 4000}'
"#;

pub(crate) struct Rig {
    pub bench: Bench,
    pub model: ScriptedModel,
    pub upstream: Upstream,
    pub allowance: Allowance,
}

impl Rig {
    pub(crate) fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let model = ScriptedModel::start(script);
        let upstream = Upstream {
            protocol: Protocol::Anthropic,
            base_url: model.url(),
            headers: Vec::new(),
            credential: Credential::Key(KEY.into()),
        };
        let allowance = Allowance { model: None, tokens: 1_000_000, calls: 100 };
        Self { bench: Bench::new(), model, upstream, allowance }
    }

    pub(crate) fn polite() -> Self {
        Self::new(|_| Reply::text("hello"))
    }

    pub(crate) fn broker(&self) -> Broker {
        Broker::new(self.upstream.clone(), self.allowance.clone())
    }

    pub(crate) fn run(&self, broker: &Broker, command: &str, extras: &Extras) -> AgentFinished {
        let mut job = Job::new(format!("{FUNCTIONS}{command}"), PATIENCE);
        job.env.push(("BROKER".into(), BROKER_URL.into()));
        self.bench.sandbox.run_with_broker(&self.bench.workspace, &job, broker, extras).unwrap()
    }

    /// The standard output of a command that must succeed, and the new broker that it had.
    #[track_caller]
    pub(crate) fn output(&self, command: &str) -> (String, Broker) {
        let broker = self.broker();
        let AgentFinished { finished, stdout } = self.run(&broker, command, &Extras::default());
        assert_eq!(finished.end, End::Exited(0), "{command}\n{stdout}\n{}", finished.output);
        (stdout, broker)
    }
}
