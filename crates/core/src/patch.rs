//! A change to files, held as whole contents so that nothing about it is left to interpretation.

use std::fmt::Write as _;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Document, MAX_FILE_BYTES, RepoPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileMode {
    Regular,
    Executable,
    Symlink,
    Submodule,
}

impl FileMode {
    pub fn is_plain_file(self) -> bool {
        matches!(self, Self::Regular | Self::Executable)
    }

    pub fn octal(self) -> &'static str {
        match self {
            Self::Regular => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }
}

/// For a symlink the bytes are its target, and for a submodule its commit id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileVersion {
    pub mode: FileMode,
    #[serde(with = "as_base64")]
    #[schemars(with = "String")]
    pub bytes: Vec<u8>,
}

impl FileVersion {
    /// Whether it is a plain file within [`MAX_FILE_BYTES`].
    pub fn is_examinable(&self) -> bool {
        self.mode.is_plain_file() && self.bytes.len() <= MAX_FILE_BYTES
    }

    /// `None` for a binary file.
    pub fn text(&self) -> Option<String> {
        Some(Document::decode(&self.bytes)?.text.into_owned())
    }
}

/// `None` on one side is a file added or deleted. A rename is one of each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    pub path: RepoPath,
    pub before: Option<FileVersion>,
    pub after: Option<FileVersion>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Patch {
    pub changes: Vec<FileChange>,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.changes.iter().map(|change| &change.path)
    }

    /// This patch followed by `next`, as one.
    pub fn then(mut self, next: &Self) -> Self {
        for change in &next.changes {
            match self.changes.iter_mut().find(|earlier| earlier.path == change.path) {
                Some(earlier) => earlier.after.clone_from(&change.after),
                None => self.changes.push(change.clone()),
            }
        }
        self.changes.retain(|change| change.before != change.after);
        self
    }

    /// Covers every path, mode and byte on both sides, in any order of the changes.
    pub fn digest(&self) -> Digest {
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|change| &change.path);
        Digest::of_parts(changes.into_iter().flat_map(|change| {
            let [before, after] = [&change.before, &change.after].map(|side| match side {
                Some(file) => [file.mode.octal().as_bytes(), &file.bytes],
                None => [&[][..], &[]],
            });
            [change.path.as_str().as_bytes()].into_iter().chain(before).chain(after)
        }))
    }

    /// A unified diff for people to read. Nothing is ever applied from it.
    pub fn to_diff(&self) -> String {
        let mut diff = String::new();
        for change in &self.changes {
            let _ = writeln!(diff, "--- a/{0}\n+++ b/{0}", change.path);
            if let (Some(before), Some(after)) = (&change.before, &change.after)
                && before.mode != after.mode
            {
                let _ = writeln!(diff, "mode {} -> {}", before.mode.octal(), after.mode.octal());
            }
            let [before, after] = [&change.before, &change.after]
                .map(|side| Document::decode(side.as_ref().map_or(&[][..], |file| &file.bytes)));
            let _ = match before.zip(after) {
                Some((before, after)) => {
                    let lines = similar::TextDiff::from_lines(&*before.text, &*after.text);
                    write!(diff, "{}", lines.unified_diff().context_radius(2))
                }
                None => writeln!(diff, "binary file"),
            };
        }
        diff
    }
}

/// What can be known of a patch without reading a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub files: usize,
    /// In bytes, once for each side that a file has.
    pub sizes: Vec<(RepoPath, usize)>,
    /// Changed paths that are no [`RepoPath`], as git has them.
    pub unnameable: Vec<Vec<u8>>,
}

pub(crate) mod as_base64 {
    use base64::{Engine as _, engine::general_purpose::STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(from)?).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(path: &str, before: &str, after: &str) -> Patch {
        let file = |text: &str| Some(FileVersion { mode: FileMode::Regular, bytes: text.into() });
        let path = path.parse().unwrap();
        Patch { changes: vec![FileChange { path, before: file(before), after: file(after) }] }
    }

    #[test]
    fn patches_compose_and_an_undone_change_vanishes() {
        assert_eq!(edit("a", "1", "2").then(&edit("a", "2", "3")), edit("a", "1", "3"));
        assert!(edit("a", "1", "2").then(&edit("a", "2", "1")).is_empty());
    }

    #[test]
    fn the_digest_ignores_order_but_not_where_a_byte_belongs() {
        let (a, b) = (edit("a", "1", "2"), edit("b", "3", "4"));
        assert_eq!(a.clone().then(&b).digest(), b.then(&a).digest());
        assert_ne!(edit("a", "12", "3").digest(), edit("a", "1", "23").digest());
    }
}
