//! Whether a change stays where the fix was allowed to go.

use std::ops::Range;

use driveby_core::{RepoPath, Scope};

use super::edit::Edit;
use super::rule::{Objections, Rule};
use crate::files;

/// Why `path` is out of scope, if it is.
pub(super) fn excludes(scope: &Scope, path: &RepoPath) -> Option<&'static str> {
    let is_within = |allowed: &RepoPath| {
        let below = path.as_str().strip_prefix(allowed.as_str());
        below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
    };
    match scope {
        Scope::Anywhere => None,
        Scope::Paths(paths) => {
            (!paths.iter().any(is_within)).then_some("is not among the files that may change")
        }
        Scope::Check { globs, inputs, frozen, defective_test } => {
            let is_same = |other: &RepoPath| other.as_str().eq_ignore_ascii_case(path.as_str());
            if defective_test.as_ref() == Some(path) && !inputs.matches_in_any_case(path) {
                None
            } else if inputs.matches_in_any_case(path)
                || frozen.iter().any(|file| is_same(file) || is_within(file))
            {
                Some("is an input of the check")
            } else if globs.is_empty() {
                files::is_test(path).then_some("is a test, and the fix belongs in the code")
            } else {
                (!globs.matches(path)).then_some("is not among the files that the check names")
            }
        }
    }
}

/// Rust keeps tests beside the code. Where tests are out of scope, so are those.
pub(super) fn check_inline_tests(edit: &Edit<'_>, scope: &Scope, objections: &mut Objections) {
    let Scope::Check { globs, defective_test, .. } = scope else { return };
    if !globs.is_empty() || defective_test.as_ref() == Some(edit.path) {
        return;
    }
    let [old, new] = [&edit.before, &edit.after].map(|side| test_items(edit.path, &side.text));
    let is_kept = |item: &&Range<usize>| {
        let text = &edit.before.text[(*item).clone()];
        new.iter().any(|other| edit.after.text[other.clone()] == *text)
    };
    if let Some(item) = old.iter().find(|item| !is_kept(item)) {
        let line = edit.before.line_at(item.start);
        let message = "changes a test, and the fix belongs in the code";
        objections.raise(Rule::OutOfScope, edit.path, line, message);
    }
}

/// Whether the file differs in nothing but the tests inside it.
pub(super) fn changes_only_inline_tests(edit: &Edit<'_>) -> bool {
    let [old, new] = [&edit.before, &edit.after].map(|side| {
        let mut rest = String::new();
        let mut done = 0;
        for item in test_items(edit.path, &side.text) {
            rest.push_str(side.text[done..item.start].trim());
            done = item.end;
        }
        (done > 0).then(|| rest + side.text[done..].trim())
    });
    old.is_some() && old == new
}

/// The test functions of a Rust file and the other items of its test modules, with their
/// attributes, in order.
fn test_items(path: &RepoPath, text: &str) -> Vec<Range<usize>> {
    let mut parser = tree_sitter::Parser::new();
    let may_hold_tests = path.extension() == Some("rs")
        && (text.contains("test]") || text.contains("test)") || text.contains("::test("))
        && parser.set_language(&tree_sitter_rust::LANGUAGE.into()).is_ok();
    let Some(tree) = may_hold_tests.then(|| parser.parse(text, None)).flatten() else {
        return Vec::new();
    };
    let mut items = Vec::new();
    let mut modules = vec![(tree.root_node(), false)];
    while let Some((module, module_is_test)) = modules.pop() {
        let (mut start, mut is_test) = (None, module_is_test);
        for node in module.named_children(&mut module.walk()).filter(|node| !node.is_extra()) {
            let first = *start.get_or_insert(node.start_byte());
            if node.kind() == "attribute_item" {
                is_test |= text.get(node.byte_range()).is_some_and(marks_a_test);
                continue;
            }
            match node.child_by_field_name("body").filter(|_| node.kind() == "mod_item") {
                Some(body) => modules.push((body, is_test)),
                None if is_test => items.push(first..node.end_byte()),
                None => {}
            }
            (start, is_test) = (None, module_is_test);
        }
    }
    items.retain(|item| text.get(item.clone()).is_some());
    items.sort_by_key(|item| item.start);
    items
}

fn marks_a_test(attribute: &str) -> bool {
    let name = attribute.split(['(', ']']).next().unwrap_or(attribute);
    name.ends_with("test")
        || ["#[cfg(test", "#[cfg(all(test"].iter().any(|s| attribute.starts_with(s))
}
