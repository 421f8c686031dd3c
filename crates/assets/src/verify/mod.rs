//! Verifying a change to a hook, script or skill by running it, before against after.
//!
//! Nothing here calls git or stores anything. Every run is in the sandbox, in a fresh workspace.

mod cases;
mod floor;
mod frozen;
mod hook;
mod outcome;
mod prose;
mod runner;
mod script;
mod shortfall;
mod skill;
mod tally;

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use driveby_agent::Agent;
use driveby_core::{Patch, Tokens};
use driveby_sandbox::{Job, Sandbox, Workspace};

use crate::{Asset, AssetKind};
pub use cases::{Cases, Decision, HookCase, InvalidCases, ScriptCase, SkillCase};
pub use frozen::{Frozen, FrozenCheck, Golden, ScriptResult, StaticCheck};
pub use outcome::{
    Failure, Interrupted, Interruption, Observation, Outcome, Standing, Unverified, Verification,
};
pub use prose::is_only_prose;
use runner::{Ran, Runner, Side, file_in};
pub use shortfall::Shortfall;
use tally::Tally;

/// Puts a tree into a fresh workspace. It is called once for each run.
pub type Fill<'a> = dyn Fn(&Workspace) -> io::Result<()> + 'a;

/// What a verification runs with.
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    pub sandbox: Option<&'a Sandbox>,
    /// Where workspaces are made.
    pub scratch: &'a Path,
    /// For the trials of a skill.
    pub agent: Option<&'a Agent>,
    /// The repository's own tests.
    pub tests: Option<&'a Job>,
    /// The most that all trials may spend together.
    pub tokens: u64,
    /// For one run of a script or linter, and for a hook that sets no shorter one.
    pub timeout: Duration,
    /// Read between runs.
    pub cancelled: &'a AtomicBool,
}

/// Compares `before` with the same tree after `change`. If that [is only prose](is_only_prose),
/// `cases` are not used.
pub fn verify(
    rig: &Rig<'_>,
    before: &Fill<'_>,
    change: &Patch,
    asset: &Asset,
    cases: &Cases,
) -> Result<Verification, Interrupted> {
    let old = Side { fill: before, patch: Patch::default() };
    let new = Side { fill: before, patch: change.clone() };
    let (sides, path) = ([&old, &new], &asset.path);
    tallied(rig, &new, asset, |runner, tally| {
        floor::verify(runner, sides, change, asset, tally)?;
        if is_only_prose(change) || !tally.failures.is_empty() {
            return Ok(Outcome::StaticOnly);
        }
        let changed = change.changes.iter().filter(|change| !prose::changes_only_prose(change));
        let changed: Vec<_> = changed.map(|change| &change.path).collect();
        match (cases.enough_for(asset), asset.kind) {
            _ if changed.is_empty() => tally.doubt(Unverified::NotExercised("a change".into())),
            (Err(Shortfall::NoPositiveCases), _) => tally.doubt(Unverified::NoPositiveCases),
            (Err(shortfall), _) => tally.doubt(Unverified::TooFewCases(shortfall)),
            (_, AssetKind::Hook) => {
                hook::verify(runner, sides, path, &changed, &cases.hook, tally)?
            }
            (_, AssetKind::Script) => {
                script::verify(runner, sides, path, &changed, &cases.script, tally)?;
            }
            (_, AssetKind::Skill) => {
                skill::verify(runner, sides, path, change, &cases.skill, tally)?
            }
        }
        Ok(Outcome::Pass)
    })
}

/// Runs what one step has frozen on `tree` with `pending` on top. Only [`Outcome::Pass`] is green.
pub fn guard(
    rig: &Rig<'_>,
    tree: &Fill<'_>,
    pending: &Patch,
    frozen: &Frozen,
) -> Result<Verification, Interrupted> {
    let tree = Side { fill: tree, patch: pending.clone() };
    let path = &frozen.asset.path;
    tallied(rig, &tree, &frozen.asset, |runner, tally| {
        floor::guard(runner, &tree, &frozen.floor, tally)?;
        match frozen.asset.kind {
            AssetKind::Hook => hook::guard(runner, &tree, path, &frozen.hook, tally)?,
            AssetKind::Script => script::guard(runner, &tree, path, &frozen.script, tally)?,
            AssetKind::Skill if frozen.skill.is_empty() => {}
            AssetKind::Skill => skill::guard(runner, &tree, path, &frozen.skill, tally)?,
        }
        Ok(Outcome::Pass)
    })
}

/// `run` gives the outcome for the case that it leaves neither a failure nor a doubt.
fn tallied(
    rig: &Rig<'_>,
    tree: &Side<'_>,
    asset: &Asset,
    run: impl FnOnce(&Runner<'_>, &mut Tally) -> Ran<Outcome>,
) -> Result<Verification, Interrupted> {
    let mut tally = Tally::new(asset);
    let Some(sandbox) = rig.sandbox else {
        return Ok(tally.close(Outcome::Unverified(Unverified::NoSandbox), Tokens::default()));
    };
    let runner = Runner { rig, sandbox, spent: Default::default() };
    let exists = runner.workspace(tree).map(|it| file_in(&it, &asset.path).is_some());
    let ran = exists.and_then(|exists| match exists {
        true => run(&runner, &mut tally),
        false => Ok(Outcome::Fail(vec![Failure::AssetGone(asset.path.clone())])),
    });
    let tokens = runner.spent.get();
    match ran {
        // Ctrl-C also reaches the job that is running, whose end would read as a result.
        _ if runner.is_cancelled() => Err(Interrupted { why: Interruption::Cancelled, tokens }),
        Ok(if_clean) => Ok(tally.close(if_clean, tokens)),
        Err(why) => Err(Interrupted { why, tokens }),
    }
}
