//! The text that a hook runs: its command, its scripts, and the files beside them that they import.

use std::sync::LazyLock;

use driveby_core::RepoPath;

use crate::audit::{Pattern, pattern};
use crate::{Hook, Worktree};

const MAX_FILES: usize = 16;
const IMPORT_ENDINGS: [&str; 7] = ["", ".js", ".mjs", ".cjs", ".ts", "/index.js", "/__init__.py"];

/// JavaScript's, the shell's and Python's.
static IMPORT: Pattern = LazyLock::new(|| {
    pattern(
        r#"(?:from|import|require)[ (]*["'](\.[\w./-]+)["']|^(?:source|\.) +[ -~]*[)}\w]"?/([\w.-]+(?:/[\w.-]+)*)"?$|^(?:from|import) +\.?([\w.]+)"#,
    )
});

pub(super) struct File {
    pub path: RepoPath,
    pub is_imported: bool,
    text: String,
    /// All of a command is on one line of its config.
    at: Option<u32>,
}

pub(super) struct Line<'a> {
    pub number: u32,
    pub indent: usize,
    /// Empty for a comment.
    pub code: &'a str,
    pub comment: &'a str,
}

pub(super) struct Source<'a> {
    pub file: &'a File,
    pub lines: Vec<Line<'a>>,
}

impl File {
    /// The command comes first.
    pub(super) fn all_of(tree: &Worktree, config: &RepoPath, hook: &Hook) -> Vec<Self> {
        let read = |path: RepoPath, is_imported| {
            Some(Self { text: tree.text(&path).ok()?, path, is_imported, at: None })
        };
        let text = hook.command.iter().chain(hook.args.iter().flatten()).cloned();
        let text = text.collect::<Vec<_>>().join(" ");
        let mut files =
            vec![Self { path: config.clone(), is_imported: false, text, at: Some(hook.line) }];
        files.extend(hook.scripts.iter().filter_map(|path| read(path.clone(), false)));
        let mut next = 1;
        while let Some(file) = files.get(next) {
            for path in file.imports() {
                if files.len() < MAX_FILES && files.iter().all(|file| file.path != path) {
                    files.extend(read(path, true));
                }
            }
            next += 1;
        }
        files
    }

    /// Each path that an import may mean.
    fn imports(&self) -> Vec<RepoPath> {
        let dir = self.path.parent();
        let found = self.text.lines().filter_map(|line| IMPORT.captures(line.trim()));
        let names = found.flat_map(|found| match found.get(3) {
            Some(module) => {
                [".py", "/__init__.py"].map(|end| module.as_str().replace('.', "/") + end).to_vec()
            }
            None => {
                let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
                IMPORT_ENDINGS.map(|end| format!("{name}{end}")).to_vec()
            }
        });
        names.filter_map(|name| RepoPath::resolve(dir.as_ref(), &name)).collect()
    }

    pub(super) fn source(&self) -> Source<'_> {
        let (mut in_string, mut in_docstring) = (false, false);
        let lines = (1..).zip(self.text.lines()).filter_map(|(number, whole)| {
            let line = whole.trim();
            let is_comment = in_docstring
                || !in_string && line.starts_with("\"\"\"")
                || ["#", "//", "* ", "/*"].iter().any(|mark| line.starts_with(mark));
            in_string ^= line.matches("\"\"\"").count() % 2 == 1;
            in_docstring = in_string && is_comment;
            let (code, comment) = line.split_at(if is_comment { 0 } else { end_of_code(line) });
            let (number, indent) =
                (self.at.unwrap_or(number), whole.len() - whole.trim_start().len());
            (!line.is_empty()).then_some(Line { number, indent, code, comment })
        });
        Source { file: self, lines: lines.collect() }
    }
}

fn end_of_code(line: &str) -> usize {
    let mut quote = None;
    for (at, c) in line.char_indices() {
        match c {
            '"' | '\'' | '`' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ' ' if quote.is_none() && [" # ", " // "].iter().any(|m| line[at..].starts_with(m)) => {
                return at;
            }
            _ => {}
        }
    }
    line.len()
}
