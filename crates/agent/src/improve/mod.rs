//! The roles that improve a skill, hook or script: researcher, editor, critic and drafter.

mod answers;
mod briefs;

use driveby_core::Role;
use driveby_sandbox::{Sandbox, Workspace};
use serde::de::DeserializeOwned;

pub use answers::{
    Citation, Confidence, Critique, Import, ImportMode, Rationale, Research, ScopeRisk,
};
pub use briefs::{CritiqueBrief, DraftBrief, EditBrief, Frozen};

use crate::Agent;
use crate::answer::only_answer;
use crate::harness::Task;
use crate::session::{Answered, remark};

impl Agent {
    /// `workspace` must be empty, and `finding` fit to leave the machine. Only `hosts` can be reached.
    pub fn research(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        finding: &str,
        hosts: &[String],
        tokens: u64,
    ) -> Answered<Research> {
        let prompt = briefs::for_researcher(finding, hosts);
        let task = Task { hosts, ..Task::new(Role::Researcher, prompt, tokens) };
        self.run(sandbox, workspace, task, |transcript, broker| {
            let research = only_answer(transcript, broker, answers::research)?;
            Ok(research.cleaned(|text| remark(text, broker)))
        })
    }

    /// Leaves the candidate in `workspace`.
    pub fn edit(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        brief: &EditBrief<'_>,
        tokens: u64,
    ) -> Answered<Rationale> {
        let task = Task {
            files: brief.files,
            ..Task::new(Role::Editor, briefs::for_editor(brief), tokens)
        };
        self.run(sandbox, workspace, task, |transcript, broker| {
            let parse = |answer: &str| answers::rationale(answer, brief.citations);
            Ok(only_answer(transcript, broker, parse)?.cleaned(|text| remark(text, broker)))
        })
    }

    /// `workspace` holds the checkout with the change applied.
    pub fn criticise(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        brief: &CritiqueBrief<'_>,
        tokens: u64,
    ) -> Answered<Critique> {
        let task = Task {
            files: brief.files,
            ..Task::new(Role::Critic, briefs::for_critic(brief), tokens)
        };
        self.run(sandbox, workspace, task, |transcript, broker| {
            let Critique { go, reason } = only_answer(transcript, broker, answers::critique)?;
            Ok(Critique { go, reason: remark(&reason, broker) })
        })
    }

    /// `workspace` holds the checkout without the change, so that the cases are not fitted to it.
    pub fn draft_cases<Case: DeserializeOwned>(
        &self,
        sandbox: &Sandbox,
        workspace: &Workspace,
        brief: &DraftBrief<'_>,
        tokens: u64,
    ) -> Answered<Vec<Case>> {
        let task = Task {
            files: brief.files,
            ..Task::new(Role::Drafter, briefs::for_drafter(brief), tokens)
        };
        self.run(sandbox, workspace, task, |transcript, broker| {
            // A guard's cases may well look like secrets, so only the real ones are taken out.
            only_answer(transcript, broker, |answer| answers::cases(&broker.scrub(answer)))
        })
    }
}
