//! What lockfiles say about each package, in one shape for all formats.

mod cargo;
mod npm;
mod pnpm;
mod python;
mod source;
mod yarn;

use std::collections::{BTreeSet, HashMap, VecDeque};

use driveby_core::{Document, RepoPath};

pub(crate) use python::normal_name as python_name;
pub(crate) use source::place;
pub use source::{Checksum, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Cargo,
    Npm,
    Python,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Cargo,
    Npm,
    Yarn,
    Pnpm,
    Poetry,
    Uv,
    Pipenv,
    Requirements,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub ecosystem: Ecosystem,
    /// The published name, not an alias. A Python name is normalised.
    pub name: String,
    /// Empty where a package is pinned by its source alone.
    pub version: String,
    /// Where its entry starts, from 1.
    pub line: u32,
    pub source: Source,
    /// The address of its Python index, if it can come from nowhere else. One host may keep several.
    pub index: Option<String>,
    /// Where else it is fetched from: the hosts of its files, or a further index. What a requirements
    /// file says of all its packages is kept with the first.
    pub other_sources: BTreeSet<Source>,
    pub checksums: Vec<Checksum>,
    /// `None` if this lockfile does not record install scripts.
    pub has_install_script: Option<bool>,
    /// It is optional, or only for development. False if the lockfile does not tell.
    pub is_auxiliary: bool,
    pub licence: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not a valid lockfile: {0}")]
pub struct InvalidLockfile(String);

impl InvalidLockfile {
    /// TOML's errors give the place first and the reason last, with an excerpt between them.
    fn because(cause: impl ToString) -> Self {
        let cause = cause.to_string();
        let mut lines = cause.trim_end().lines();
        Self(Vec::from_iter([lines.next(), lines.last()].into_iter().flatten()).join(": "))
    }
}

impl Format {
    pub fn of(path: &RepoPath) -> Option<Self> {
        let name = path.file_name().to_ascii_lowercase();
        let in_requirements = || path.parent().is_some_and(|it| it.file_name() == "requirements");
        Some(match name.as_str() {
            "cargo.lock" => Self::Cargo,
            "package-lock.json" | "npm-shrinkwrap.json" => Self::Npm,
            "yarn.lock" => Self::Yarn,
            "pnpm-lock.yaml" => Self::Pnpm,
            "poetry.lock" => Self::Poetry,
            "uv.lock" => Self::Uv,
            "pipfile.lock" => Self::Pipenv,
            _ if name.ends_with(".txt") && (name.contains("requirements") || in_requirements()) => {
                Self::Requirements
            }
            _ => return None,
        })
    }

    /// In the file's order. Of a requirements file, only what is pinned.
    pub fn read(self, bytes: &[u8]) -> Result<Vec<Package>, InvalidLockfile> {
        let document = Document::decode(bytes).ok_or(InvalidLockfile("it is binary".into()))?;
        let text = document.text.replace("\r\n", "\n");
        // To git it is all one line, so no package could be cited.
        if text.trim_end().contains('\r') && !text.trim_end().contains('\n') {
            return Err(InvalidLockfile("its lines end in a bare CR, and not in LF".into()));
        }
        let mut packages = match self {
            Self::Cargo => cargo::read(&text)?,
            Self::Npm => npm::read(&text)?,
            Self::Yarn => yarn::read(&text)?,
            Self::Pnpm => pnpm::read(&text)?,
            Self::Poetry | Self::Uv => python::read_toml(&text)?,
            Self::Pipenv => python::read_pipenv(&text)?,
            Self::Requirements => python::read_requirements(&text),
        };
        packages.sort_by_key(|package| package.line);
        Ok(packages)
    }
}

impl Package {
    fn new(ecosystem: Ecosystem, name: &str, version: &str, line: u32) -> Self {
        Self {
            ecosystem,
            name: name.into(),
            version: version.into(),
            line,
            source: Source::Default,
            index: None,
            other_sources: BTreeSet::new(),
            checksums: Vec::new(),
            has_install_script: None,
            is_auxiliary: false,
            licence: None,
        }
    }
}

/// Turns offsets into line numbers.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        line_number(self.0.partition_point(|&end| end < offset))
    }
}

fn line_number(index: usize) -> u32 {
    u32::try_from(index + 1).unwrap_or(u32::MAX)
}

/// The lines on which each key of a JSON text opens a block, since parsers forget them.
struct KeyLines<'a>(HashMap<&'a str, VecDeque<u32>>);

impl<'a> KeyLines<'a> {
    fn of(text: &'a str) -> Self {
        let mut keys = HashMap::<_, VecDeque<_>>::new();
        for (index, line) in text.lines().enumerate() {
            let line = line.trim();
            if let Some(key) = line.split_once(": {").map(|(key, _)| key) {
                keys.entry(key.trim_matches('"')).or_default().push_back(line_number(index));
            }
        }
        Self(keys)
    }

    /// Each line is given once, and the last as often as it is asked for.
    fn take(&mut self, key: &str) -> u32 {
        let Some(lines) = self.0.get_mut(key) else { return 1 };
        if lines.len() > 1 { lines.pop_front() } else { lines.front().copied() }.unwrap_or(1)
    }
}

/// A line of YAML up to its comment.
fn uncommented(line: &str) -> &str {
    line.split_once(" #").map_or(line, |(content, _)| content).trim_end()
}

/// `name` and `rest` of `name@rest`, where the name may start with `@`.
fn split_at_sign(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}
