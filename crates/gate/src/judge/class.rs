//! The class of a change, computed from what it touches.

use driveby_core::Class;

use super::edit::{Edit, Side, is_documentation};
use super::{protected, scope};
use crate::files::{self, Origin};
use crate::prose::{self, Unparsed};
use crate::words::is_one_of;

/// Documents that no parser here reads. They are never inert.
const OTHER_DOCUMENTS: &str = "adoc asciidoc org pod rdoc textile 1 3 5 7 8 man";

/// The class of two changes together.
pub(super) fn joined(a: Class, b: Class) -> Class {
    if a == b { a } else { a.max(b).max(Class::Docs) }
}

/// The class of an edit that is not prose alone.
pub(super) fn of_code(edit: &Edit<'_>) -> Class {
    let is_test = files::is_test(edit.path) || scope::changes_only_inline_tests(edit);
    if is_test { Class::Test } else { Class::Code }
}

/// Whether nothing changed but prose and comments.
pub(super) fn is_prose_only(edit: &Edit<'_>) -> bool {
    if files::origin(edit.path) == Origin::Fixture && !prose::is_source_code(edit.path) {
        return false;
    }
    match (split(&edit.before), split(&edit.after)) {
        (Ok(old), Ok(new)) => {
            let is_source = prose::is_source_code(edit.path);
            old.code == new.code && !(is_source && (old.words == new.words || may_splice(edit)))
        }
        (Err(Unparsed::UnknownType), Err(Unparsed::UnknownType)) => {
            let is_document = files::has_extension(edit.path, OTHER_DOCUMENTS);
            (is_document || files::origin(edit.path) == Origin::Licence)
                && !protected::is_manifest(edit.path)
        }
        _ => false,
    }
}

/// Compilers act on these before they look for comments, which a grammar does not.
fn may_splice(edit: &Edit<'_>) -> bool {
    let extension = edit.path.extension().unwrap_or_default();
    let splices = |line: &str| {
        let line = line.trim_end();
        is_one_of(extension, "java") && line.contains("\\u")
            || is_one_of(extension, "c h cc cpp cxx hh hpp hxx")
                && (line.ends_with('\\') || line.ends_with("??/"))
    };
    edit.changed_text().any(|(_, removed, added)| removed.lines().chain(added.lines()).any(splices))
}

/// A file taken apart, so that each half can be compared without the other.
#[derive(Default)]
struct Split {
    /// Without blank lines and trailing space. Indentation and line breaks stay, since Python
    /// reads the one and JavaScript the other.
    code: String,
    words: String,
    space: String,
}

fn split(side: &Side<'_>) -> Result<Split, Unparsed> {
    let mut split = Split::default();
    let mut done = 0;
    for region in side.regions()? {
        split.push_code(&side.text[done..region.range.start]);
        let text = &side.text[region.range.clone()];
        if is_documentation(region.kind) {
            split.words.push_str(text);
            if text.contains('\n') {
                split.push_code("\n");
            } else if split.space.is_empty() {
                split.space.push(' ');
            }
        } else {
            split.push_verbatim(text);
        }
        done = region.range.end;
    }
    split.push_code(&side.text[done..]);
    Ok(split)
}

impl Split {
    fn push_code(&mut self, code: &str) {
        for piece in code.split_inclusive([' ', '\t', '\r', '\n']) {
            let token = piece.trim_end_matches([' ', '\t', '\r', '\n']);
            if !token.is_empty() {
                self.push_verbatim(token);
            }
            match &piece[token.len()..] {
                // A continued line ends at the next break, even that of a blank line or comment.
                "\n" if self.code.ends_with('\\') => self.push_verbatim("\n"),
                "\n" => "\n".clone_into(&mut self.space),
                space => self.space.push_str(space),
            }
        }
    }

    fn push_verbatim(&mut self, text: &str) {
        let space =
            if self.code.is_empty() { self.space.trim_start_matches('\n') } else { &self.space };
        self.code.push_str(space);
        self.code.push_str(text);
        self.space.clear();
    }
}
