//! `driveby audit`. It reads the caller's working tree, and stores nothing unless it nominates.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use driveby_assets::Asset;
use driveby_assets::audit::{AuditError, Finding, Options, Rule, Severity, audit};
use driveby_core::{FindingId, RepoPath, State, shell_word};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nominate;
use crate::{Caller, Code, Command, Engine, Error, Result};

/// Fewer than a nominator may send in an hour by default.
const MAX_NOMINATIONS: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub paths: Vec<PathBuf>,
    pub rules: Vec<Rule>,
    pub no_linters: bool,
    pub nominate: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audited {
    pub findings: Vec<AuditFinding>,
    pub assets: Vec<Asset>,
    /// There is no error and, if rules were named, no warning either.
    pub passed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuditFinding {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nominated: Option<AuditNomination>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuditNomination {
    pub id: FindingId,
    pub state: State,
}

impl Command for Audit {
    type Response = Audited;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Audited> {
        let (root, paths) = scope(&caller.dir, &self.paths)?;
        let tolerated = if self.rules.is_empty() { Severity::Warning } else { Severity::Info };
        let options = Options { paths, rules: self.rules, no_linters: self.no_linters };
        let report = audit(&root, &options).map_err(|error| match error {
            AuditError::Unreadable { .. } => {
                Error::new(Code::BadLocation, error, "name a file or directory that can be read")
            }
            AuditError::Linter { linter, .. } => Error::new(
                Code::Fault,
                error,
                format!("install {linter}, or leave out `--rule {linter}`"),
            ),
        })?;
        report.notices.iter().for_each(|notice| engine.notice(notice));
        let passed = report.findings.iter().all(|finding| finding.severity >= tolerated);
        let findings =
            report.findings.into_iter().map(|finding| AuditFinding { finding, nominated: None });
        let mut findings: Vec<_> = findings.collect();
        if self.nominate {
            let mut caller = caller.clone();
            caller.dir = root;
            nominate(engine, &caller, &mut findings)?;
        }
        Ok(Audited { findings, assets: report.assets, passed })
    }
}

/// The directory that paths are reported from, and the typed paths below it.
fn scope(dir: &Path, typed: &[PathBuf]) -> Result<(PathBuf, Vec<RepoPath>)> {
    let find = |path: &PathBuf| {
        dir.join(path).canonicalize().map_err(|cause| {
            let message = format!("cannot audit {}: {cause}", path.display());
            Error::new(Code::BadLocation, message, "give a path from the current directory")
        })
    };
    let paths = typed.iter().map(find).collect::<Result<Vec<_>>>()?;
    let here = repository_around(dir).unwrap_or(dir);
    let root = match paths.first() {
        Some(first) if !first.starts_with(here) => {
            repository_around(first).unwrap_or_else(|| loose_root(first))
        }
        Some(first) if !here.join(".git").exists() => repository_around(first).unwrap_or(here),
        _ => here,
    };
    if paths.iter().any(|path| path == root) && paths.iter().all(|path| path.starts_with(root)) {
        return Ok((root.into(), Vec::new()));
    }
    let below = paths.iter().map(|path| {
        let below = path.strip_prefix(root).ok().and_then(Path::to_str);
        below.and_then(|below| RepoPath::new(below).ok()).ok_or_else(|| {
            let message =
                format!("{} is not among the files of {}", path.display(), root.display());
            Error::new(Code::BadLocation, message, "audit one repository at a time")
        })
    });
    Ok((root.into(), below.collect::<Result<_>>()?))
}

fn repository_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|dir| dir.join(".git").exists())
}

/// Outside a repository: far enough up to keep the names that the rules go by.
fn loose_root(path: &Path) -> &Path {
    let dir = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let agents =
        dir.ancestors().find(|dir| [".claude", ".codex"].iter().any(|name| dir.ends_with(name)));
    let is_named =
        dir.join("SKILL.md").exists() || dir.ends_with("hooks") || dir.ends_with("scripts");
    agents.or(is_named.then_some(dir)).and_then(Path::parent).unwrap_or(dir)
}

/// One nomination for each rule and file, whose check is this command with that rule and file.
fn nominate(engine: &Engine, caller: &Caller, findings: &mut [AuditFinding]) -> Result<()> {
    let mut made = HashMap::new();
    for AuditFinding { finding, nominated } in findings {
        let Finding { path, line, severity, rule, message, .. } = &*finding;
        if *severity == Severity::Info || !rule.is_a_check() {
            continue;
        }
        let group = (*rule, path.clone());
        if !made.contains_key(&group) {
            if made.len() == MAX_NOMINATIONS {
                engine.notice(&format!(
                    "Stopped at {MAX_NOMINATIONS} nominations; name a path or a rule for the rest"
                ));
                break;
            }
            let word = shell_word(path.as_str());
            let nomination = Nominate {
                location: format!("{path}:{line}"),
                claim: format!("{rule}: {message}"),
                check: None,
                run: Some(format!("driveby audit --rule {rule} -- {word}")),
                test: None,
            };
            match nomination.execute(engine, caller) {
                Ok(view) => {
                    _ = made
                        .insert(group.clone(), AuditNomination { id: view.id, state: view.state })
                }
                Err(error)
                    if matches!(
                        error.code,
                        Code::FixItThere | Code::BadLocation | Code::TooLarge
                    ) =>
                {
                    engine.notice(&format!("Not nominated: {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        *nominated = made.get(&group).copied();
    }
    Ok(())
}
