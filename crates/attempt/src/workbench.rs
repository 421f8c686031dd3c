//! Sandboxed checkouts of one commit, lent to work that is no attempt.

use driveby_core::Patch;
use driveby_sandbox::{Mark, Sandbox, Workspace};

use crate::lab::{Explanation, Lab};
use crate::{Context, Fault, Host, Spec};

pub struct Workbench<'a> {
    context: &'a Context<'a>,
    lab: Lab<'a>,
}

impl Workbench<'_> {
    /// Runs the spec's `setup` first, if it has one.
    pub fn lend<T>(
        spec: &Spec,
        host: &Host<'_>,
        work: impl FnOnce(&Workbench<'_>) -> T,
    ) -> Result<Result<T, NoWorkbench>, Fault> {
        let context = Context::new(spec, host)?;
        Ok(match Lab::open(&context)? {
            Ok(lab) => Ok(work(&Workbench { context: &context, lab })),
            Err(blocked) => {
                let Explanation { why, remedy, .. } = blocked.explain();
                Err(NoWorkbench { why, remedy })
            }
        })
    }

    pub fn sandbox(&self) -> &Sandbox {
        self.lab.sandbox()
    }

    /// A fresh checkout of the base with `patch`.
    pub fn workspace(&self, patch: &Patch) -> Result<Workspace, Fault> {
        self.lab.workspace(patch)
    }

    /// Puts the base into a workspace that is still empty.
    pub fn fill(&self, workspace: &Workspace) -> Result<(), Fault> {
        self.lab.fill(workspace, &Patch::default())
    }

    /// What changed since `mark` in a checkout of the base, or why it is too much.
    pub fn harvest(
        &self,
        workspace: &Workspace,
        mark: &Mark,
    ) -> Result<Result<Patch, String>, Fault> {
        crate::harvest::harvest(workspace, mark, &self.context.base, &Patch::default())
    }
}

/// There is no sandbox, or `setup` failed.
#[derive(Debug)]
pub struct NoWorkbench {
    pub why: String,
    pub remedy: String,
}
