//! Signing the commits of one proposal. All that becomes public passes through here.

use driveby_core::{
    AgentRun, ChangedLines, Check, CheckRun, CitedFile, Digest, Finding, FixedBy, Likeness,
    Location, Patch, Proof, Tokens, current_path,
};
use driveby_gate::Rule;
use ed25519_dalek::SigningKey;

use super::envelope::Seal;
use super::public_text::publishable;
use super::statement::{GateRecord, ReviewRecord, RunRecord};
use super::{
    Evidence, Keyring, Nomination, Predicate, PublishedCheck, Statement, Worker, trailers,
};
use crate::config::{OperatorConfig, RepoConfig};
use crate::project::Project;
use crate::{Code, Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// So much of a model's or a harness's name for itself is kept.
const NAME_CHARS: usize = 100;

/// Each statement names the one before, so no commit id is needed until all are written at once.
pub(crate) struct Attester<'a> {
    project: &'a Project,
    key: SigningKey,
    repo: Option<String>,
    policy: Digest,
    previous: Option<Digest>,
}

impl<'a> Attester<'a> {
    pub(crate) fn new(
        keyring: &Keyring<'_>,
        project: &'a Project,
        operator: &OperatorConfig,
    ) -> Result<Self> {
        let remote = project.repo().remote_identity(&project.clone.refs);
        Ok(Self {
            project,
            key: keyring.signing_key()?,
            repo: remote.filter(|it| !it.starts_with("file:") && publishable(it) == *it),
            policy: policy_digest(&project.config, operator),
            previous: None,
        })
    }

    /// The file may have been renamed, and the line moved, since the finding was stored.
    pub(crate) fn nomination(&self, finding: &Finding) -> Result<Nomination> {
        let (base, cited) = (&self.project.tree, location_of(finding)?);
        let file = CitedFile::find(base, &cited.path)?;
        let line = file.and_then(|file| cited.find_in(&file.text, Likeness::Similar));
        Ok(Nomination {
            id: finding.id,
            source: finding.source,
            by: finding.nominator.as_str().split('@').next().unwrap_or_default().into(),
            at: finding.noticed_at,
            claim: Digest::of(finding.claim.as_bytes()),
            path: current_path(base, &cited.path)?.unwrap_or_else(|| cited.path.clone()),
            line: line.unwrap_or(cited.line),
        })
    }

    /// The whole message of the proposal's next commit.
    pub(crate) fn sign(
        &mut self,
        text: &str,
        patch: &Patch,
        nomination: Nomination,
        fix: Option<Evidence>,
    ) -> Result<String> {
        let predicate = Predicate {
            driveby: VERSION.into(),
            repo: self.repo.clone(),
            base: self.project.head().clone(),
            previous: self.previous.take(),
            lines: ChangedLines::of(patch).digest(),
            policy: self.policy.clone(),
            nomination,
            fix,
        };
        let statement = Statement::new(patch.digest(), Digest::of(text.as_bytes()), predicate);
        let payload = serde_json::to_vec(&statement).map_err(cannot_sign)?;
        let seal = Seal::sign(payload, &self.key);
        self.previous = Some(seal.digest());
        Ok(trailers::append(text, &seal))
    }
}

fn location_of(finding: &Finding) -> Result<&Location> {
    finding.location.as_ref().ok_or_else(|| cannot_sign("it has no location"))
}

fn cannot_sign(why: impl std::fmt::Display) -> Error {
    Error::new(Code::Fault, format!("cannot sign the fix: {why}"), "report this as a bug")
}

impl Evidence {
    pub(crate) fn of(finding: &Finding, proof: &Proof) -> Result<Self> {
        let check = match finding.check.as_ref().ok_or_else(|| cannot_sign("it has no check"))? {
            Check::Builtin(name) => {
                PublishedCheck::BuiltIn { name: *name, text: location_of(finding)?.text.clone() }
            }
            Check::Named(name) => PublishedCheck::Named { name: name.clone() },
            Check::FreeForm(run) => {
                let command = publishable(run);
                PublishedCheck::FreeForm { exact: command == *run, command }
            }
        };
        let run =
            |run: &CheckRun| RunRecord { exit: run.exit_code, output: run.output_digest.clone() };
        let mut rules: Vec<_> = proof.gate.reasons.iter().map(|it| it.rule.clone()).collect();
        rules.sort_unstable();
        rules.dedup();
        Ok(Self {
            check,
            before: proof.before.each_ref().map(run),
            after: proof.after.each_ref().map(run),
            verify: proof.verify,
            gate: GateRecord { verdict: proof.gate.verdict, class: proof.gate.class, rules },
            fixer: match &proof.fixed_by {
                FixedBy::Builtin => tool("built-in", Some(VERSION)),
                FixedBy::Command => tool("fix-command", None),
                FixedBy::Agent(run) => agent(run),
            },
            review: (proof.review.as_ref().map(agent))
                .map_or(ReviewRecord::Unreviewed, ReviewRecord::Go),
            reported_by: proof.worker.as_ref().map(ToString::to_string),
        })
    }
}

fn tool(harness: &str, version: Option<&str>) -> Worker {
    let (harness, version) = (harness.into(), version.map(Into::into));
    Worker { harness, version, model: None, prompt: None, tokens: Tokens::default() }
}

fn agent(run: &AgentRun) -> Worker {
    let name = |text: &str| publishable(text).chars().take(NAME_CHARS).collect::<String>();
    Worker {
        harness: name(&run.harness),
        version: run.harness_version.as_deref().map(name),
        model: run.model.as_deref().map(name),
        prompt: Some(run.prompt_digest.clone()),
        tokens: run.tokens,
    }
}

/// Changes with whatever decides which patches are made and let through.
pub(crate) fn policy_digest(config: &RepoConfig, operator: &OperatorConfig) -> Digest {
    let rules: Vec<_> = Rule::ALL.iter().map(|rule| (rule.name(), rule.verdict())).collect();
    let checks = config.checks().map(|(name, it)| {
        (name, &it.run.0, it.fix.as_ref().map(|fix| &fix.0), it.class, &it.scope, &it.inputs)
    });
    let commands = [&config.setup, &config.verify].map(|it| it.as_ref().map(|script| &script.0));
    let policy = serde_json::json!([
        VERSION,
        rules,
        config.policy(),
        commands,
        checks.collect::<Vec<_>>(),
        operator.agents_fingerprint(),
    ]);
    Digest::of(policy.to_string().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_policy_digest_follows_the_rules_and_not_how_they_are_written() {
        let digest = |text: &str| {
            policy_digest(&RepoConfig::parse(text.as_bytes()).unwrap(), &OperatorConfig::default())
        };
        let check = "[checks.a]\nrun = 'x'\n";
        assert_eq!(digest(check), digest("# Ours\r\n[Checks.A]\r\nRUN = \"x\""));
        let digests: std::collections::HashSet<_> = [
            digest(""),
            digest("setup = 'x'"),
            digest("verify = 'x'"),
            digest("protected = ['x']"),
            digest(check),
            digest(&format!("{check}fix = 'x'")),
            digest(&format!("{check}scope = ['x']")),
            digest(&format!("{check}inputs = ['x']")),
        ]
        .into();
        assert_eq!(digests.len(), 8);
    }

    #[test]
    fn a_model_that_is_named_by_its_file_is_not_published_that_way() {
        let run = AgentRun {
            role: driveby_core::Role::Reviewer,
            harness: "command".into(),
            harness_version: None,
            model: Some("/home/ann/models/small.gguf".into()),
            prompt_digest: Digest::of(b""),
            tokens: Tokens { input: 3, output: 4 },
        };
        let review = ReviewRecord::Go(agent(&run));
        assert_eq!(review.to_string(), "GO from (local path) through command");
        let json = serde_json::to_value(&review).unwrap();
        assert_eq!((&json["verdict"], &json["tokens"]["output"]), (&"go".into(), &4.into()));
    }
}
