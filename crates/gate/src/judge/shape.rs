//! What a drive-by fix never is, whatever it says: large, or anything but an edit of plain text.

use driveby_core::{Document, FileChange, FileMode, MAX_FILE_BYTES, Outline, Patch};

use super::edit::{Edit, lines_in};
use super::rule::{Objections, Rule};

pub const MAX_FILES: usize = 50;
/// Both sides of every file together. It bounds the time spent on comparing and parsing.
const MAX_TOTAL_BYTES: usize = 16 << 20;
/// Removed and added together.
const MAX_CHANGED_LINES: usize = 1000;
const MAX_CHANGED_BYTES: usize = 256 << 10;

/// The limits that need no file's contents.
pub(super) fn check_outline(outline: &Outline, objections: &mut Objections) {
    if let Some(name) = outline.unnameable.first() {
        let message = format!("\"{}\" is not a safe UTF-8 path", name.escape_ascii());
        objections.raise_for_patch(Rule::UnsafePath, message);
    }
    if outline.files > MAX_FILES {
        let message = format!("changes {} files; the limit is {MAX_FILES}", outline.files);
        return objections.raise_for_patch(Rule::TooLarge, message);
    }
    for (path, _) in outline.sizes.iter().filter(|(_, bytes)| *bytes > MAX_FILE_BYTES) {
        let message = format!("is over {} MiB", MAX_FILE_BYTES >> 20);
        objections.raise(Rule::TooLarge, path, None, message);
    }
    let total = outline.sizes.iter().map(|(_, bytes)| *bytes).fold(0, usize::saturating_add);
    if total > MAX_TOTAL_BYTES {
        let message = format!("its files hold over {} MiB", MAX_TOTAL_BYTES >> 20);
        objections.raise_for_patch(Rule::TooLarge, message);
    }
}

/// The limits that need no comparison of contents.
pub(super) fn check_size(patch: &Patch, objections: &mut Objections) {
    let sizes = patch.changes.iter().flat_map(|change| {
        let sides = change.before.iter().chain(&change.after);
        sides.map(|file| (change.path.clone(), file.bytes.len()))
    });
    let (files, sizes) = (patch.changes.len(), sizes.collect());
    check_outline(&Outline { files, sizes, unnameable: Vec::new() }, objections);
    if objections.is_empty() {
        check_line_count(patch.changes.iter().map(fewest_changed_lines).sum(), objections);
    }
}

/// No comparison can come out lower. A rewritten file is thus refused without one.
fn fewest_changed_lines(change: &FileChange) -> usize {
    let mut balance = [0_isize; 4096];
    for (file, sign) in [(&change.before, -1), (&change.after, 1)] {
        let bytes = file.as_ref().map_or(&[][..], |file| &file.bytes);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let mix = |hash: usize, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
            balance[line.iter().fold(0, mix) % balance.len()] += sign;
        }
    }
    balance.iter().map(|count| count.unsigned_abs()).sum()
}

pub(super) fn check_amount_changed(edits: &[Edit<'_>], objections: &mut Objections) {
    let changed = || edits.iter().flat_map(Edit::changed_text).flat_map(|(_, old, new)| [old, new]);
    check_line_count(changed().map(|text| text.lines().count()).sum(), objections);
    if changed().map(str::len).sum::<usize>() > MAX_CHANGED_BYTES {
        let message = format!("its changed lines hold over {} KiB", MAX_CHANGED_BYTES >> 10);
        objections.raise_for_patch(Rule::TooLarge, message);
    }
}

fn check_line_count(lines: usize, objections: &mut Objections) {
    if lines > MAX_CHANGED_LINES {
        let message = format!("removes and adds over {MAX_CHANGED_LINES} lines");
        objections.raise_for_patch(Rule::TooLarge, message);
    }
}

pub(super) fn check_file(change: &FileChange, objections: &mut Objections) {
    let sides = [&change.before, &change.after].map(Option::as_ref);
    let modes = sides.map(|side| side.map(|file| file.mode));
    let mut raise = |rule, message| objections.raise(rule, &change.path, None, message);
    if change.path.as_str().split(['/', '\\']).any(is_unsafe_name) {
        raise(Rule::UnsafePath, "may lead into `.git` or out of the checkout");
    }
    if modes.contains(&Some(FileMode::Symlink)) {
        return raise(Rule::Symlink, "changes a symbolic link");
    }
    if modes.contains(&Some(FileMode::Submodule))
        || change.path.file_name().eq_ignore_ascii_case(".gitmodules")
    {
        return raise(Rule::Submodule, "changes a submodule");
    }
    match modes {
        [Some(old), Some(new)] if old != new => raise(Rule::FileMode, "changes the file's mode"),
        [None, Some(FileMode::Executable)] => raise(Rule::FileMode, "adds an executable file"),
        _ => {}
    }
    let encodings = sides.map(|side| side.map(|f| Document::decode(&f.bytes).map(|d| d.encoding)));
    match encodings {
        [Some(None), _] | [_, Some(None)] => raise(Rule::Binary, "changes a binary file"),
        [Some(old), Some(new)] if old != new => raise(Rule::Encoding, "changes the encoding"),
        _ => {}
    }
}

/// Windows drops trailing dots, spaces and stream names, and has a short name for `.git`.
fn is_unsafe_name(name: &str) -> bool {
    let bare = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
    name == ".." || [".git", "git~1"].iter().any(|git| bare.eq_ignore_ascii_case(git))
}

pub(super) fn check_line_endings(edit: &Edit<'_>, objections: &mut Objections) {
    let ending = |line: &str| line.ends_with('\n').then(|| line.ends_with("\r\n"));
    let is_used = |crlf| edit.before.text.split_inclusive('\n').any(|l| ending(l) == Some(crlf));
    let (uses_lf, uses_crlf) = (is_used(false), is_used(true));
    for (hunk, removed, _) in edit.changed_text() {
        let mut old_lines = removed.split_inclusive('\n');
        for (at, line) in lines_in(&edit.after.text, &hunk.added) {
            let old = old_lines.next().unwrap_or_default();
            let Some(crlf) = ending(line) else { continue };
            let is_rewritten = ending(old) == Some(!crlf) && old.trim_end() == line.trim_end();
            if is_rewritten || uses_lf != uses_crlf && crlf != uses_crlf {
                let line = edit.after.line_at(at);
                return objections.raise(Rule::Encoding, edit.path, line, "changes line endings");
            }
        }
    }
}
