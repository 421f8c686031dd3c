//! Types and pure rules. Nothing here does I/O or reads a clock.

mod commit;
mod document;
mod patch;
mod path;
mod scope;
mod tree;
mod verdict;

pub use commit::{CommitId, InvalidCommitId};
pub use document::{Document, Encoding};
pub use patch::{Digest, FileChange, FileMode, FileVersion, Patch};
pub use path::{InvalidPath, RepoPath};
pub use scope::{GatePolicy, Globs, InvalidGlob, Scope};
pub use tree::{DirEntry, Entry, MAX_FILE_BYTES, MemoryTree, ReadError, Tree, TreeFile, Visitor};
pub use verdict::{Class, Judgement, Reason, Verdict};
