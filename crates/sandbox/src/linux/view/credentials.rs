//! Credential files that package managers keep among their programs.

use std::fs;
use std::path::{Path, PathBuf};

use super::Mount;

const NAMES: [&str; 22] = [
    ".condarc",
    ".env",
    // Its config may hold a token in a remote's URL.
    ".git",
    ".git-credentials",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".ssh",
    ".yarnrc",
    ".yarnrc.yml",
    "auth.json",
    "auth.toml",
    "condarc",
    "credentials",
    "credentials.toml",
    "gemrc",
    "gradle.properties",
    "npmrc",
    "pip.conf",
    "settings-security.xml",
    "settings.xml",
    "uv.toml",
];

/// Large trees of code and documents, where no tool looks for its credentials.
const NOT_SEARCHED: [&str; 14] = [
    "include",
    "lib",
    "lib64",
    "libexec",
    "man",
    "node_modules",
    "pkg",
    "pkgs",
    "registry",
    "share",
    "src",
    "store",
    "test",
    "shims",
];

/// Enough for `tools/image/node/VERSION/etc/npmrc`.
const MAX_DEPTH: usize = 6;

/// The real paths of the credential files below `root`.
pub(super) fn find_below(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = vec![(root.to_owned(), 1)];
    while let Some((dir, depth)) = pending.pop() {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let is_one_of = |names: &[&str]| names.iter().any(|known| name == *known);
            if is_one_of(&NAMES) {
                found.extend(entry.path().canonicalize());
            } else if depth < MAX_DEPTH
                && !is_one_of(&NOT_SEARCHED)
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
            {
                pending.push((entry.path(), depth + 1));
            }
        }
    }
    found
}

/// What to show in place of `secret`, such that the tool that reads it still starts.
pub(super) fn blank_for(secret: &Path) -> Mount {
    if secret.is_dir() {
        return Mount::EmptyDirectory;
    }
    let text = match secret.extension().and_then(|extension| extension.to_str()) {
        Some("xml") => "<settings/>\n",
        Some("json") => "{}\n",
        _ => "",
    };
    Mount::Text(text.into())
}
