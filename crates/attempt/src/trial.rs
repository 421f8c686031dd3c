//! Trying a check once, the way an attempt would run it, for a person who is writing config.

use driveby_core::Patch;
use driveby_sandbox::{Job, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::advice_for;
use crate::lab::{Explanation, Lab};
use crate::reading::Reading;
use crate::{Context, Fault, Host, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TrialResult {
    Passed,
    Failed,
    CannotRun,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub name: String,
    pub result: TrialResult,
    pub reason: Option<String>,
    pub advice: Option<String>,
    pub output: String,
}

/// Runs `setup`, and then each job on the base with `uncommitted` on top.
pub fn try_check(
    spec: &Spec,
    jobs: &[(String, Job)],
    uncommitted: &Patch,
    host: &Host<'_>,
) -> Result<Vec<Trial>, Fault> {
    // Config that nobody has reviewed must not write the cache that real attempts use.
    let throwaway = Workspace::create(&host.scratch)?;
    let host = Host { dependency_cache: throwaway.checkout().join("cache"), ..host.clone() };
    let context = Context::new(spec, &host)?;
    let trial = |name: &str, result, reason, advice, output| Trial {
        name: name.into(),
        result,
        reason,
        advice,
        output,
    };
    let lab = match Lab::open(&context)? {
        Ok(lab) => lab,
        Err(blocked) => {
            let Explanation { why, remedy, output } = blocked.explain();
            let output = output.unwrap_or_default();
            return Ok(vec![trial(
                "setup",
                TrialResult::CannotRun,
                Some(why),
                Some(remedy),
                output,
            )]);
        }
    };
    let mut trials = Vec::new();
    if spec.setup.is_some() {
        trials.push(trial("setup", TrialResult::Passed, None, None, String::new()));
    }
    for (name, job) in jobs {
        let run = lab.run(&format!("trying {name}"), job, uncommitted)?;
        let ending = Some(run.ending());
        let (result, reason, advice) = match run.reading {
            Reading::Passed => (TrialResult::Passed, None, None),
            Reading::Failed => (TrialResult::Failed, ending, None),
            Reading::Invalid(why) => (TrialResult::CannotRun, ending, advice_for(&context, why)?),
        };
        trials.push(trial(name, result, reason, advice, run.output));
    }
    Ok(trials)
}
