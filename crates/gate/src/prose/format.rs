//! Which parser a file needs.

use driveby_core::RepoPath;

use crate::words::{is_one_of, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Markdown,
    Mdx,
    ReStructuredText,
    PlainText,
    Source(Language),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
    C,
    Cpp,
    /// A `.h` file, which may be either C or C++.
    Header,
    Ruby,
    Shell,
}

const DOCUMENT_NAMES: &str = "readme changes changelog history news contributing install hacking \
    todo faq upgrading upgrade releases release_notes release-notes releasenotes notes guide \
    manual tutorial usage roadmap";
const DOCUMENT_DIRECTORIES: [&str; 3] = ["doc", "docs", "documentation"];
/// Words in the name of a `.txt` file that a program reads.
const DATA_WORDS: &str = "requirement constraint cmake robots llms wordlist words spelling dict \
    ignore allow deny runtime version packages deps pip manifest sources output expected prompt";

impl Format {
    pub(super) fn of_path(path: &RepoPath) -> Option<Self> {
        let name = path.file_name().to_ascii_lowercase();
        let is_document = |stem: &str| is_one_of(stem, DOCUMENT_NAMES);
        let Some((stem, extension)) = name.rsplit_once('.') else {
            return match name.as_str() {
                "rakefile" | "gemfile" => Some(Self::Source(Language::Ruby)),
                // In lower case, `install` and `release` are usually scripts.
                _ => (is_document(&name) && (name == "readme" || name != path.file_name()))
                    .then_some(Self::PlainText),
            };
        };
        match extension {
            "md" | "markdown" | "mdown" | "mkd" => Some(Self::Markdown),
            "mdx" => Some(Self::Mdx),
            "rst" | "rest" => Some(Self::ReStructuredText),
            "txt" => {
                let in_docs = path.segments().any(|directory| {
                    DOCUMENT_DIRECTORIES.iter().any(|known| known.eq_ignore_ascii_case(directory))
                });
                let is_data = name.contains("requirement")
                    || DATA_WORDS
                        .split(' ')
                        .any(|data| words(stem).any(|word| word.starts_with(data)));
                (is_document(stem) || (in_docs && !is_data)).then_some(Self::PlainText)
            }
            _ => Language::of_extension(extension).map(Self::Source),
        }
    }

    pub(super) fn of(path: &RepoPath, text: &str) -> Option<Self> {
        match text.strip_prefix("#!") {
            Some(rest) if path.extension().is_none() => {
                Language::of_interpreter(rest.lines().next()?).map(Self::Source)
            }
            _ => Self::of_path(path),
        }
    }
}

impl Language {
    fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "rs" => Self::Rust,
            "py" | "pyi" | "pyw" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" => Self::C,
            "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "h" => Self::Header,
            "rb" | "rake" | "gemspec" => Self::Ruby,
            "sh" | "bash" => Self::Shell,
            _ => return None,
        })
    }

    fn of_interpreter(command: &str) -> Option<Self> {
        let program = command
            .split_whitespace()
            .filter_map(|word| word.rsplit('/').next())
            .find(|word| *word != "env" && !word.starts_with('-'))?;
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "dash" | "ash" | "ksh" => Some(Self::Shell),
            "python" | "pypy" => Some(Self::Python),
            "ruby" => Some(Self::Ruby),
            "node" => Some(Self::JavaScript),
            _ => None,
        }
    }
}
