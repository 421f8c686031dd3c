//! Mentions of something gone that break nothing and mislead nobody.

use driveby_core::{ReadError, RepoPath, Tree};

use super::path_use::resolve;
use super::removal::Removal;
use crate::signals::role::{Role, is_one_of};
use crate::signals::text::{Source, is_word_char};

/// In a list under such a key, a dead entry does no harm.
const EXCLUDING: [&str; 9] =
    ["ignor", "exclu", "omit", "skip", "prune", "suppress", "allowlist", "whitelist", "norecurse"];
/// Config that projects leave behind when they move to the forge's own CI.
const OLDER_CI: &str = ".travis.yml appveyor.yml .appveyor.yml";
/// Documents in such places tell what was meant at the time, and are not kept up.
const WORKING_PAPERS: &str = "plan plans design designs notes reports research todo roadmap";

pub(super) fn is_idle(removal: &Removal, source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    let before = &source.text[line.start..offset];
    let name = source.path.file_name().to_ascii_lowercase();
    let excludes = |text: &str| EXCLUDING.iter().any(|it| text.to_ascii_lowercase().contains(it));
    let mut above = source.text[..offset].lines().rev().take(30);
    let key = above.find(|line| line.contains([':', '='])).unwrap_or_default();
    match source.role {
        _ if is_one_of(&name, ".gitattributes .editorconfig codeowners") => true,
        _ if removal.is_path() && is_negated(before) => true,
        Role::Doc => {
            let mut parts = source.path.segments().filter_map(|it| it.split('.').next());
            let is_commented_out = before.trim_start().starts_with("//");
            let differs_only_in_case = !removal.is_path()
                && removal
                    .successor
                    .as_ref()
                    .is_some_and(|it| it.eq_ignore_ascii_case(&removal.name));
            is_commented_out
                || differs_only_in_case
                || parts.any(|it| is_one_of(it, WORKING_PAPERS))
        }
        Role::Config => {
            let is_packed_if_there = key.to_ascii_lowercase().contains("include")
                || key.contains("\"files\"")
                || name == "manifest.in";
            // A pattern that matches nothing is no error.
            let is_filter = key.trim().starts_with("paths:")
                || source.text[offset..line.end].contains('*')
                || name.starts_with("labeler.");
            excludes(&name)
                || excludes(key)
                || removal.is_path()
                    && removal.successor.is_none()
                    && (is_packed_if_there || is_filter)
        }
        // The name of a list, or the flag right before: `excluded = [a]`, `--ignore a`.
        _ => {
            let is_entry = !before.contains(char::is_alphanumeric)
                || before.trim_start().starts_with(['"', '\'']);
            let list = if is_entry { key } else { before };
            let list = list.split_once([':', '=']).map_or("", |(name, _)| name);
            let flag = before.rsplit(' ').take(2).find(|word| word.starts_with("--"));
            removal.is_path() && (excludes(list) || flag.is_some_and(excludes))
        }
    }
}

/// Whether the path that `before` leads into is written as in `'!src/gone.js'`.
fn is_negated(before: &str) -> bool {
    let front = before.trim_end_matches(|c| is_word_char(c) || "./-*".contains(c));
    front.ends_with("'!") || front.ends_with("\"!")
}

pub(super) fn is_former_ci(path: &RepoPath, tree: &dyn Tree) -> Result<bool, ReadError> {
    match resolve(None, ".github/workflows") {
        Some(newer) if is_one_of(path.as_str(), OLDER_CI) => Ok(tree.entry(&newer)?.is_some()),
        _ => Ok(false),
    }
}
