use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use driveby_agent::{
    Agent, Backend, FixBrief, ItemVerdict, NoVerdict, ReviewItem, Session, SessionEnd,
};
use driveby_core::RepoPath;
use driveby_sandbox::{Credential, Job, Protocol, Sandbox, Settings, Upstream, Workspace};
use driveby_testkit::{Reply, Request, ScriptedModel};
use tempfile::TempDir;

/// Only there so that a broken guard fails the test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const TOKENS: u64 = 2_000_000;
/// In no known format, so only the broker could recognise it.
pub(crate) const KEY: &str = "dummy.for.the.scripted.model";
pub(crate) const BROKEN: &str = "echo $(($1 - $2))\n";
pub(crate) const GO: &str = r#"{"verdicts":[{"id":"1","verdict":"GO","reason":"It adds now."}]}"#;

pub(crate) type Review = Session<Result<Vec<ItemVerdict>, NoVerdict>>;

/// A checkout with a broken `add.sh`, and an agent whose model follows a script.
pub(crate) struct Bench {
    pub agent: Agent,
    pub model: ScriptedModel,
    pub sandbox: Sandbox,
    pub workspace: Workspace,
    _scratch: TempDir,
}

impl Bench {
    pub(crate) fn new(
        backend: Backend,
        script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let model = ScriptedModel::start(script);
        let upstream = Upstream {
            protocol: backend.default_upstream().map_or(Protocol::OpenAi, |usual| usual.protocol),
            base_url: model.url(),
            headers: Vec::new(),
            credential: Credential::Key(KEY.into()),
        };
        let agent =
            Agent { backend, model: None, upstream: Some(upstream), turns: 10, timeout: PATIENCE };
        if let Err(why) = agent.locate() {
            panic!("{why}. Run `scripts/install-agent-clis DIR` and put DIR/bin on PATH.");
        }
        let sandbox =
            Sandbox::new(Settings::default()).unwrap_or_else(|why| panic!("{why}\n{}", why.remedy));
        let scratch = tempfile::tempdir().unwrap();
        let workspace = Workspace::create(scratch.path()).unwrap();
        let bench = Self { agent, model, sandbox, workspace, _scratch: scratch };
        bench.plant("add.sh", BROKEN);
        bench
    }

    /// The model gives these replies in turn, and then the last one for ever.
    pub(crate) fn replying<const N: usize>(backend: Backend, replies: [Reply; N]) -> Self {
        Self::new(backend, move |request| replies[request.number.min(N - 1)].clone())
    }

    pub(crate) fn plant(&self, path: &str, text: &str) {
        let path = self.workspace.checkout().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// As the repository's `setup` or check would.
    #[track_caller]
    pub(crate) fn run(&self, command: &str) {
        let ran = self.sandbox.run(&self.workspace, &Job::new(command, PATIENCE)).unwrap();
        assert_eq!(ran.end, driveby_sandbox::End::Exited(0), "{}", ran.output);
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.workspace.checkout().join(path)).unwrap()
    }

    pub(crate) fn fix(&self) -> Session<String> {
        self.fix_as(&brief("subtracts instead of adding"))
    }

    pub(crate) fn fix_as(&self, brief: &FixBrief) -> Session<String> {
        self.agent.fix(&self.sandbox, &self.workspace, brief, TOKENS).unwrap()
    }

    pub(crate) fn review(&self) -> Review {
        self.review_of(&[item("1", "-echo $(($1 - $2))\n+echo $(($1 + $2))")])
    }

    pub(crate) fn review_of(&self, items: &[ReviewItem]) -> Review {
        self.agent.review(&self.sandbox, &self.workspace, items, TOKENS).unwrap()
    }

    /// Every string that the model was sent.
    pub(crate) fn sent(&self) -> String {
        self.model.requests().iter().map(Request::text).collect()
    }
}

pub(crate) fn brief(claim: &str) -> FixBrief {
    FixBrief {
        path: RepoPath::new("add.sh").unwrap(),
        line: 1,
        claim: claim.into(),
        check: "test $(sh add.sh 2 3) = 5".into(),
        check_output: "expected 5, got -1".into(),
        scope: "any file but the tests".into(),
        earlier: None,
    }
}

pub(crate) fn item(id: &str, diff: &str) -> ReviewItem {
    ReviewItem { id: id.into(), check: "test $(sh add.sh 2 3) = 5".into(), diff: diff.into() }
}

#[track_caller]
pub(crate) fn done<T: std::fmt::Debug>(session: &Session<T>) -> &T {
    match &session.end {
        SessionEnd::Done(answer) => answer,
        other => panic!("{other:?}\n{}", session.transcript),
    }
}

#[track_caller]
pub(crate) fn stopped<T: std::fmt::Debug>(session: &Session<T>) -> &str {
    match &session.end {
        SessionEnd::Stopped(why) => why,
        other => panic!("{other:?}\n{}", session.transcript),
    }
}
