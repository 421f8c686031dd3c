//! What this machine lends an attempt, in a form that can go to another thread.

use std::path::PathBuf;

use driveby_attempt::{Host, Staffing};
use driveby_core::Role;
use driveby_sandbox::{Halt, Settings};

use crate::config::OperatorConfig;
use crate::home::Home;

const ROLES: [Role; 4] = [Role::Fixer, Role::Reviewer, Role::Triager, Role::Investigator];

pub(crate) struct Machine {
    sandbox: Settings,
    scratch: PathBuf,
    dependency_cache: PathBuf,
    staff: [Staffing; 4],
}

impl Machine {
    pub(crate) fn of(config: &OperatorConfig, home: &Home) -> Self {
        Self {
            sandbox: config.sandbox_settings(home),
            scratch: home.scratch_dir(),
            dependency_cache: home.dependency_cache_dir(),
            staff: ROLES.map(|role| config.staff(role)),
        }
    }

    /// Tokens are reserved, and a report is audited, for the agents that an order names.
    pub(crate) fn with_only(mut self, roles: &[Role]) -> Self {
        for (role, staffing) in ROLES.iter().zip(&mut self.staff) {
            if !roles.contains(role) {
                *staffing = Staffing::Nobody;
            }
        }
        self
    }

    pub(crate) fn halt(&self) -> Halt {
        self.sandbox.halt.clone()
    }

    pub(crate) fn host(self, progress: &dyn Fn(&str)) -> Host<'_> {
        let Self { sandbox, scratch, dependency_cache, staff } = self;
        let [fixer, reviewer, triager, investigator] = staff;
        Host {
            sandbox,
            scratch,
            fixer,
            reviewer,
            triager,
            investigator,
            dependency_cache,
            progress,
        }
    }
}
