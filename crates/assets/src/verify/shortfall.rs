//! Whether a set of cases is enough to prove anything.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Cases, Decision, HookCase, ScriptCase, SkillCase};
use crate::{Asset, AssetKind};

const LEAST_ALLOWED: usize = 3;
/// Five of each kind are better, and are what a draft should hold.
const LEAST_PROMPTS: usize = 3;
/// A case travels into the sandbox as part of one command line.
const MAX_CASE_BYTES: usize = 24 << 10;

const GATES: [&str; 6] =
    ["PreToolUse", "PermissionRequest", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact"];

/// Why a set of cases could prove nothing, however it ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Shortfall {
    #[error("there are cases for another kind of asset than a {}", .0.name())]
    WrongKind(AssetKind),
    #[error("the case {case:?} {flaw}")]
    Flawed { case: String, flaw: String },
    #[error("add a case that the hook must deny")]
    NoDenyCase,
    #[error("this hook has nothing to deny, so add a case with what it `says` or `writes`")]
    NoEffectCase,
    #[error("there are {0} different cases that the hook must allow; {LEAST_ALLOWED} are needed")]
    TooFewAllowCases(usize),
    #[error("add a case that succeeds and is not the bug, to show what stays the same")]
    NoGoldenCase,
    #[error("add prompts that should trigger the skill")]
    NoPositiveCases,
    #[error(
        "{positive} prompts should trigger the skill and {negative} should not; \
         {LEAST_PROMPTS} of each are needed"
    )]
    TooFewPrompts { positive: usize, negative: usize },
}

impl HookCase {
    fn shows_an_effect(&self) -> bool {
        self.says.is_some() || self.writes.is_some()
    }

    fn flaw(&self) -> Option<&'static str> {
        let needs_tool = self.event.contains("ToolUse") || self.event == "PermissionRequest";
        if !self.is_passive() && !GATES.contains(&self.event.as_str()) {
            Some("has an event that is unknown, or cannot be fired")
        } else if needs_tool && self.tool.is_none() {
            Some("needs a `tool`")
        } else if self.says.as_ref().is_some_and(|text| text.trim().is_empty()) {
            Some("has an empty `says`")
        } else {
            None
        }
    }
}

impl Cases {
    pub fn enough_for(&self, asset: &Asset) -> Result<(), Shortfall> {
        let (own, enough) = match asset.kind {
            AssetKind::Hook => (self.hook.len(), enough_for_hook(&self.hook)),
            AssetKind::Script => (self.script.len(), enough_for_script(&self.script)),
            AssetKind::Skill => (self.skill.len(), enough_for_skill(&self.skill)),
        };
        if own == self.len() { enough } else { Err(Shortfall::WrongKind(asset.kind)) }
    }
}

fn enough_for_hook(cases: &[HookCase]) -> Result<(), Shortfall> {
    well_formed(cases, |case| (&case.name, case.flaw()))?;
    if !cases.iter().any(|case| case.expect != Decision::Allow) {
        if cases.is_empty() || !cases.iter().all(HookCase::is_passive) {
            return Err(Shortfall::NoDenyCase);
        }
        if !cases.iter().any(HookCase::shows_an_effect) {
            return Err(Shortfall::NoEffectCase);
        }
    }
    let inputs: BTreeSet<_> = (cases.iter().filter(|case| case.expect == Decision::Allow))
        .map(|it| {
            let place = (&it.cwd, it.space_in_path, &it.files);
            format!("{:?}", (&it.event, &it.tool, &it.input, &it.fields, place))
        })
        .collect();
    match inputs.len() {
        LEAST_ALLOWED.. => Ok(()),
        few => Err(Shortfall::TooFewAllowCases(few)),
    }
}

fn enough_for_script(cases: &[ScriptCase]) -> Result<(), Shortfall> {
    well_formed(cases, |case| {
        let has_nul = case.args.iter().chain([&case.stdin]).any(|text| text.contains('\0'));
        (&case.name, has_nul.then_some("has a NUL in its arguments or input"))
    })?;
    // If the script cannot start yet, every case is the bug. Only running it shows that.
    if cases.is_empty() { Err(Shortfall::NoGoldenCase) } else { Ok(()) }
}

fn enough_for_skill(cases: &[SkillCase]) -> Result<(), Shortfall> {
    well_formed(cases, |case| {
        let is_command = case.prompt.trim_start().starts_with(['/', '$']);
        (&case.prompt, is_command.then_some("is a command, which bypasses the description"))
    })?;
    let positive = cases.iter().filter(|case| case.should_trigger).count();
    match (positive, cases.len() - positive) {
        (0, _) => Err(Shortfall::NoPositiveCases),
        (LEAST_PROMPTS.., LEAST_PROMPTS..) => Ok(()),
        (positive, negative) => Err(Shortfall::TooFewPrompts { positive, negative }),
    }
}

fn well_formed<T: Serialize>(
    cases: &[T],
    name_and_flaw: impl Fn(&T) -> (&String, Option<&'static str>),
) -> Result<(), Shortfall> {
    let mut names = BTreeSet::new();
    for case in cases {
        let (name, own_flaw) = name_and_flaw(case);
        let flaw = if name.trim().is_empty() {
            Some("is blank")
        } else if !names.insert(name.trim().to_lowercase()) {
            Some("is there twice")
        } else if serde_json::to_vec(case).is_ok_and(|json| json.len() > MAX_CASE_BYTES) {
            Some("is larger than 24 KiB")
        } else {
            own_flaw
        };
        if let Some(flaw) = flaw {
            return Err(Shortfall::Flawed { case: name.clone(), flaw: flaw.into() });
        }
    }
    Ok(())
}
