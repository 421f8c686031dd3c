//! What a person is shown and asked. All text in it is data.

use driveby_agent::{Citation, Import};
use driveby_assets::audit::Finding;
use driveby_core::{CommitId, Patch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::step::{Landing, Pass, Step};

/// Someone at a terminal. `None` is always: they have left, and the step waits.
pub trait Person {
    /// Whether anything of a sensitive repository may be sent to these places, in this run.
    fn allows_sending(&self, destinations: &[String]) -> Option<bool>;

    fn approves(&self, step: &StepView) -> Option<bool>;

    /// Their reason for going on in spite of it, or `Some(None)` if they would not.
    fn overrules(&self, step: &StepView, objection: Objection) -> Option<Option<String>>;

    /// Asked again after each change, until they are done or reject the step.
    fn reviews(&self, sheet: &CaseSheet) -> Option<Relabel>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    PassA,
    Unverified,
    PassB,
}

#[derive(Clone, Debug)]
pub struct CaseSheet {
    /// Where the cases can be edited, from the top of the working tree.
    pub file: String,
    pub cases: Vec<CaseView>,
    /// What is wrong with the file, or missing from it.
    pub problem: Option<String>,
    /// Whether a case's label can be turned round, and whether one can be the bug.
    pub has_labels: bool,
    pub has_bugs: bool,
}

#[derive(Clone, Debug)]
pub struct CaseView {
    pub label: String,
    pub is_bug: bool,
    pub name: String,
    /// All else that the case holds.
    pub input: String,
}

/// A number is an index into [`CaseSheet::cases`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relabel {
    Done,
    Flip(usize),
    ToggleBug(usize),
    Drop(usize),
    DraftMore,
    Reread,
    /// Takes back the approval.
    Reject,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepView {
    pub finding: Finding,
    /// The researcher's advice, or why there is none.
    pub research: Option<String>,
    pub citations: Vec<Citation>,
    pub dropped_citations: Vec<DroppedCitation>,
    pub subject: Option<String>,
    pub imported: Option<Import>,
    pub diff: Option<String>,
    pub pass_a: Option<Pass>,
    pub verification: Option<String>,
    /// One line for each case and check.
    pub results: Vec<String>,
    pub commit: Option<CommitId>,
    pub pass_b: Option<Pass>,
    pub undone_because: Option<String>,
    pub revert: Option<CommitId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DroppedCitation {
    pub url: String,
    pub why: String,
}

impl StepView {
    pub(super) fn of(step: &Step) -> Self {
        let sources = step.research.clone().unwrap_or_default();
        let dropped = sources.dropped.into_iter().map(|(url, why)| DroppedCitation { url, why });
        let rationale = step.candidate.as_ref().map(|candidate| &candidate.rationale);
        let results = step.verification.iter().flat_map(|it| it.cases.iter().chain(&it.floor));
        let landed = |it: &Option<Landing>| it.clone().filter(|it| it.landed).map(|it| it.commit);
        Self {
            finding: step.finding.clone(),
            research: step.research.is_some().then_some(sources.summary),
            citations: sources.checked,
            dropped_citations: dropped.collect(),
            subject: rationale.map(|it| it.subject.clone()),
            imported: rationale.and_then(|it| it.imported.clone()),
            diff: step.candidate.as_ref().map(|candidate| diff_of(&candidate.patch)),
            pass_a: step.pass_a.clone(),
            verification: step.verification.as_ref().map(|it| it.summary()),
            results: results.map(ToString::to_string).collect(),
            commit: landed(&step.freeze),
            pass_b: step.pass_b.clone(),
            undone_because: step.undoing().map(|given_up| given_up.why),
            revert: landed(&step.revert),
        }
    }
}

/// With carriage returns spelt out, since they may be all that changes.
pub(super) fn diff_of(patch: &Patch) -> String {
    patch.to_diff().replace('\r', r"\r")
}

pub(super) fn finding_in_words(finding: &Finding) -> String {
    let Finding { path, line, rule, message, asset, .. } = finding;
    format!(
        "Asset: the {} {}\nAt: {path}:{line}\nRule: {rule} ({})\n{message}",
        asset.kind.name(),
        asset.path,
        rule.summary()
    )
}
