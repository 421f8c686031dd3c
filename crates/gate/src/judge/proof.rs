//! The proofs of inertness. Each step either holds or raises an objection.

use driveby_core::{Class, ReadError, RepoPath};

use super::class;
use super::edit::{Edit, Side, is_documentation};
use super::facts::Facts;
use super::rule::{Objections, Rule};
use super::swaps::{self, Swap, SwapKind};
use crate::files::{self, Origin};
use crate::links::Resolution;
use crate::prose::{RegionKind, Unparsed};
use crate::words::is_one_of;

/// The class that the edit has if it is prose alone.
pub(super) fn prove(
    edit: &Edit<'_>,
    is_prose_only: bool,
    facts: &Facts<'_>,
    objections: &mut Objections,
) -> Result<Class, ReadError> {
    let swaps = match swaps::explain(edit) {
        Ok(swaps) if !swaps.is_empty() && edit.before.exists && edit.after.exists => swaps,
        outcome => {
            let message = match (edit.before.exists, edit.after.exists, is_prose_only) {
                (false, ..) => "is a new file",
                (_, false, _) => "is deleted",
                (.., true) => "changes text in a way that is not a known correction",
                (.., false) => "changes more than prose and comments",
            };
            let line = outcome.err().and_then(|at| edit.after.line_at(at));
            objections.raise(Rule::Unproved, edit.path, line, message);
            return Ok(Class::Docs);
        }
    };
    check_origin(edit, &swaps, objections);
    if let Some(mark) = facts.marked_as_foreign(edit.path)? {
        let why = format!("is marked {mark} in .gitattributes");
        objections.raise(Rule::NotOwnText, edit.path, edit.first_line(), why);
    }
    if is_template(edit.path) {
        objections.raise(Rule::PulledIn, edit.path, edit.first_line(), "is a template");
    }
    let is_parsed = check_parsed(edit, objections);
    let mut class = None;
    for swap in &swaps {
        let proved = match swap.kind {
            SwapKind::Word if is_parsed => prove_word(edit, swap, facts, objections)?,
            SwapKind::Word => Class::Typo,
            SwapKind::LinkTarget => prove_link(edit, swap, facts, objections)?,
        };
        class = Some(class.map_or(proved, |class| class::joined(class, proved)));
    }
    // A swap must not change how the rest of the file is read.
    if is_parsed && !is_prose_only && files::origin(edit.path) != Origin::Fixture {
        objections.raise(Rule::NotProse, edit.path, edit.first_line(), "changes more than prose");
    }
    Ok(class.unwrap_or(Class::Docs))
}

/// A document that a program fills in or copies. Its loader names only the directory.
fn is_template(path: &RepoPath) -> bool {
    let below = |names| files::is_below(path, names);
    files::is_prose_file(path) && below("template templates _templates") && !below("doc docs")
}

fn check_origin(edit: &Edit<'_>, swaps: &[Swap], objections: &mut Objections) {
    let changes_words = swaps.iter().any(|swap| swap.kind == SwapKind::Word);
    let what = match files::origin(edit.path) {
        // The dictionary knows only English, but a link is the same in any language.
        Origin::Translation if changes_words => "is a translation",
        Origin::Own | Origin::Translation if !files::is_generated(&edit.before.text) => return,
        Origin::Own | Origin::Translation | Origin::Generated => "is generated",
        Origin::Vendored => "is vendored",
        Origin::Fixture => "is test data",
        Origin::Licence => "is a legal text",
    };
    objections.raise(Rule::NotOwnText, edit.path, edit.first_line(), what);
}

fn check_parsed(edit: &Edit<'_>, objections: &mut Objections) -> bool {
    let (line, message) = match edit.before.regions().and(edit.after.regions()) {
        Ok(_) => return true,
        Err(Unparsed::UnknownType) => (edit.first_line(), "is of a type that has no parser"),
        Err(Unparsed::Syntax { line }) => (Some(line), "does not parse"),
    };
    objections.raise(Rule::Unparsed, edit.path, line, message);
    false
}

fn prove_word(
    edit: &Edit<'_>,
    swap: &Swap,
    facts: &Facts<'_>,
    objections: &mut Objections,
) -> Result<Class, ReadError> {
    let word = &edit.before.text[swap.old.clone()];
    let mut raise = |rule, what: &str| {
        let line = edit.after.line_at(swap.new.start);
        objections.raise(rule, edit.path, line, format!("\"{word}\" {what}"));
    };
    match (edit.before.kind_of(&swap.old), edit.after.kind_of(&swap.new)) {
        (Some(RegionKind::Prose), Some(RegionKind::Prose)) => {}
        (Some(RegionKind::Heading), Some(RegionKind::Heading)) => {
            if facts.is_linked_heading(edit.path, &edit.before.text, swap.old.start)? {
                raise(Rule::LinkedHeading, "is in a heading that is linked to");
            }
        }
        (old, new) => {
            let what = match if old == Some(RegionKind::Prose) { new } else { old } {
                None => "is code",
                Some(RegionKind::Literal) => "is in a string literal",
                Some(RegionKind::Behaviour) => "is in a code block, directive or template",
                Some(_) => "is in a name, code span, URL, licence or help text",
            };
            raise(Rule::NotProse, what);
            return Ok(Class::Docs);
        }
    }
    if follows_an_installer(&edit.before, swap.old.start) {
        raise(Rule::PackageName, "may be the name of a package");
    }
    Ok(Class::Typo)
}

/// Readers run a command whether or not it is marked up as one.
fn follows_an_installer(side: &Side<'_>, at: usize) -> bool {
    const INSTALLERS: &str = "pip pip3 pipx uv conda npm pnpm yarn bun cargo gem go apt apt-get \
        brew dnf yum apk poetry composer docker";
    let recent = &side.text[side.text.ceil_char_boundary(at.saturating_sub(200))..at];
    // A command may be wrapped, but does not cross a blank line.
    let paragraph = recent.rsplit("\n\n").next().unwrap_or(recent);
    let paragraph = paragraph.rsplit("\n\r\n").next().unwrap_or(paragraph);
    let clause = paragraph.rsplit([',', ';', '(', '`']).next().unwrap_or(paragraph);
    let mut words: Vec<_> = clause.split_whitespace().collect();
    words.drain(..words.iter().rposition(|word| word.ends_with('.')).map_or(0, |end| end + 1));
    words.retain(|word| !word.starts_with('-') && !is_one_of(word, "global tool"));
    let is_verb = |word| is_one_of(word, "install add i get require pull run exec dlx create");
    let command =
        words.windows(2).rposition(|pair| is_one_of(pair[0], INSTALLERS) && is_verb(pair[1]));
    // "and" may join two packages, unless the command names none.
    let is_sentence = |rest: &[&str]| {
        rest.iter().any(|w| is_one_of(w, "to the is will for in"))
            || rest.get(2).is_some_and(|w| is_one_of(w, "and or"))
    };
    command.is_some_and(|start| !is_sentence(&words[start..]))
        || words.last().is_some_and(|word| is_one_of(word, "npx uvx bunx"))
}

fn prove_link(
    edit: &Edit<'_>,
    swap: &Swap,
    facts: &Facts<'_>,
    objections: &mut Objections,
) -> Result<Class, ReadError> {
    let (old, new) = (&edit.before.text[swap.old.clone()], &edit.after.text[swap.new.clone()]);
    let line = edit.after.line_at(swap.new.start);
    let kinds = [edit.before.kind_of(&swap.old), edit.after.kind_of(&swap.new)];
    if kinds.into_iter().flatten().any(|kind| !is_documentation(kind)) {
        objections.raise(Rule::NotProse, edit.path, line, "changes a link in code or a template");
    }
    let message = match facts.links.evident_target(edit.path, &edit.before.text, old)? {
        // The same patch may have reworded the heading that the link now leads to.
        Ok(meant) if meant == new => {
            if facts.links.resolve(edit.path, &edit.after.text, new)? == Resolution::Alive {
                return Ok(Class::DeadLink);
            }
            "retargets a link to what the patch itself removes".to_owned()
        }
        Ok(meant) => format!("retargets a link that evidently meant {}", meant.escape_debug()),
        Err(why) => format!("retargets a link, but {why}"),
    };
    objections.raise(Rule::LinkTarget, edit.path, line, message);
    Ok(Class::Docs)
}
