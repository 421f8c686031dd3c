//! The gate: from a patch to a class and a verdict.

mod characters;
mod class;
mod edit;
mod evasion;
mod facts;
mod proof;
mod protected;
mod read_by_agents;
mod read_by_code;
mod rule;
mod scope;
mod security;
mod shape;
mod swaps;
mod test_loss;
#[cfg(test)]
mod tests;

use driveby_core::{
    Class, FileChange, GatePolicy, Judgement, Outline, Patch, ReadError, RepoPath, Scope, Tree,
};

use edit::Edit;
use facts::Facts;
use rule::Objections;
pub use rule::Rule;
pub use shape::MAX_FILES;

/// The built-in rules that make any change to `path` sensitive.
pub fn rules_protecting(path: &RepoPath) -> impl Iterator<Item = Rule> {
    protected::rules_for(path).map(|(rule, _)| rule)
}

/// Judges patches against one base. What it learns about that tree it keeps, so one gate should
/// serve a whole batch.
pub struct Gate<'a> {
    facts: Facts<'a>,
    policy: &'a GatePolicy,
    switched_off: Option<Rule>,
}

impl<'a> Gate<'a> {
    pub fn new(base: &'a dyn Tree, policy: &'a GatePolicy) -> Self {
        Self { facts: Facts::new(base), policy, switched_off: None }
    }

    /// A gate that ignores one rule, for showing that drills notice.
    #[cfg(any(test, feature = "rule-switch"))]
    pub fn without(self, rule: Rule) -> Self {
        Self { switched_off: Some(rule), ..self }
    }

    /// Announces the files that patches will touch, so that one search of the tree serves them all.
    pub fn prepare(&self, paths: &[&RepoPath]) -> Result<(), ReadError> {
        self.facts.expect(paths.iter().copied());
        if !paths.is_empty() {
            self.facts.read_by_agents()?;
        }
        Ok(())
    }

    /// The refusal of a patch that is too large or too strangely named to be worth reading.
    pub fn refuse_unread(&self, outline: &Outline) -> Option<Judgement> {
        let mut objections = Objections::new(self.switched_off);
        shape::check_outline(outline, &mut objections);
        (!objections.is_empty()).then(|| objections.into_judgement(Class::Code))
    }

    pub fn judge(&self, patch: &Patch, scope: &Scope) -> Result<Judgement, ReadError> {
        self.judge_merge(patch, &[], scope)
    }

    /// Nothing is proved of a file in `conflicts`, since nobody knows yet how it will end up.
    pub fn judge_merge(
        &self,
        patch: &Patch,
        conflicts: &[RepoPath],
        scope: &Scope,
    ) -> Result<Judgement, ReadError> {
        let mut objections = Objections::new(self.switched_off);
        let class = self.examine(patch, scope, &mut objections)?;
        for path in conflicts {
            objections.raise(Rule::Unproved, path, None, "does not merge cleanly with the base");
        }
        Ok(objections.into_judgement(class))
    }

    fn examine(
        &self,
        patch: &Patch,
        scope: &Scope,
        objections: &mut Objections,
    ) -> Result<Class, ReadError> {
        shape::check_size(patch, objections);
        if !objections.is_empty() {
            return Ok(Class::Code);
        }
        let edits: Vec<_> = patch.changes.iter().filter_map(Edit::of).collect();
        shape::check_amount_changed(&edits, objections);
        if !objections.is_empty() {
            return Ok(Class::Code);
        }
        self.facts.expect(patch.paths());
        let mut classes = Vec::new();
        for change in &patch.changes {
            let edit = edits.iter().find(|edit| std::ptr::eq(edit.path, &change.path));
            self.check_file(change, edit.and_then(Edit::first_line), scope, objections)?;
            classes.push(match edit {
                Some(edit) => self.check_text(edit, scope, objections)?,
                None => {
                    objections.raise(Rule::Unproved, &change.path, None, "is not a text file");
                    Class::Code
                }
            });
        }
        if patch.is_empty() {
            objections.raise_for_patch(Rule::Unproved, "changes nothing");
        }
        // This reads all the repository's code, so it waits until nothing else is in the way.
        if objections.is_empty() {
            self.check_readers(&edits, objections)?;
        }
        Ok(classes.into_iter().reduce(class::joined).unwrap_or(Class::Code))
    }

    /// The rules that do not look at what the text says.
    fn check_file(
        &self,
        change: &FileChange,
        line: Option<u32>,
        scope: &Scope,
        objections: &mut Objections,
    ) -> Result<(), ReadError> {
        let path = &change.path;
        shape::check_file(change, objections);
        characters::check_new_path(change, objections);
        if let Some(why) = scope::excludes(scope, path) {
            objections.raise(Rule::OutOfScope, path, line, why);
        }
        for (rule, why) in protected::rules_for(path) {
            objections.raise(rule, path, line, why);
        }
        if self.policy.protected.matches_in_any_case(path) {
            objections.raise(
                Rule::Protected,
                path,
                line,
                "is protected by the repository's policy",
            );
        }
        if let Some(importer) = self.facts.read_by_agents()?.importer_of(path) {
            let why = format!("instructs agents, through {importer}");
            objections.raise(Rule::AgentInstructions, path, line, why);
        }
        Ok(())
    }

    fn check_text(
        &self,
        edit: &Edit<'_>,
        scope: &Scope,
        objections: &mut Objections,
    ) -> Result<Class, ReadError> {
        let is_prose_only = class::is_prose_only(edit);
        shape::check_line_endings(edit, objections);
        characters::check(edit, objections);
        evasion::check_config(edit, is_prose_only, objections);
        evasion::check_suppressions(edit, is_prose_only, objections);
        let prose_class = proof::prove(edit, is_prose_only, &self.facts, objections)?;
        if is_prose_only {
            return Ok(prose_class);
        }
        scope::check_inline_tests(edit, scope, objections);
        test_loss::check(edit, objections);
        security::check(edit, objections);
        Ok(class::of_code(edit))
    }

    fn check_readers(
        &self,
        edits: &[Edit<'_>],
        objections: &mut Objections,
    ) -> Result<(), ReadError> {
        for edit in edits {
            let reader = match self.facts.read_by_agents()?.mentioner_of(edit.path) {
                Some(instructions) => Some(instructions),
                None => self.facts.read_by_code()?.reader_of(edit.path),
            };
            if let Some(reader) = reader {
                let why = format!("is pulled in by {reader}");
                objections.raise(Rule::PulledIn, edit.path, edit.first_line(), why);
            }
        }
        Ok(())
    }
}
