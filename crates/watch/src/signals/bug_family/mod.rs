//! `bug-family`: a fix replaced a pattern that still stands elsewhere.

mod fix;
mod nature;
mod pattern;
mod tokens;
mod weight;

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::{GitTree, Repo};
use serde::{Deserialize, Serialize};

use super::role::{Role, language};
use super::text::Source;
use super::wording::{clipped, list};
use super::{Change, NewCommits};
use fix::{Edit, Fix};
use pattern::{Closeness, Pattern};
use tokens::tokens;

/// What stands in more places than this is how the project does things, not a slip.
const MAX_SITES: usize = 12;
const ON_PURPOSE: [&str; 8] = [
    "intentional",
    "deliberate",
    "on purpose",
    "safe because",
    "safe here",
    "nosec",
    "noqa",
    "trusted",
];

/// A line that matches a pattern.
struct Site {
    path: RepoPath,
    line: u32,
    text: String,
    closeness: Closeness,
    setting: Vec<Vec<String>>,
    neighbours: Vec<Vec<String>>,
    /// Its file has every name that the fix needed and did not bring along.
    has_means: bool,
}

#[derive(Serialize, Deserialize)]
struct Memo {
    pattern: Pattern,
    fixed_in: RepoPath,
}

pub(super) fn observe(new: &NewCommits<'_>) -> Result<Vec<Observation>, ReadError> {
    let head = new.repo.tree(&new.head);
    let mut observations: Vec<Observation> = Vec::new();
    for change in &new.changes {
        let Some(fix) = fix::read(new.repo, change)? else { continue };
        let mut sources = candidates(new.repo, &head, fix.edits.iter().map(|edit| &edit.pattern))?;
        sources.retain(|source| !fix.is_bundled_in(source));
        let families = fix.edits.iter().filter_map(|edit| family(change, &fix, edit, &sources));
        // The lines of one fix are one story.
        let best = families.max_by_key(|(weight, _)| *weight).map(|(_, observation)| observation);
        observations.extend(best.filter(|best| observations.iter().all(|it| it.key != best.key)));
    }
    Ok(observations)
}

/// While a line that it cited still stands, in whichever file.
pub(super) fn still_holds(
    repo: &Repo,
    head: &CommitId,
    observation: &Observation,
) -> Result<bool, ReadError> {
    let memo = observation.memo.first().and_then(|memo| serde_json::from_str(memo).ok());
    let Some(Memo { pattern, fixed_in }) = memo else { return Ok(true) };
    let head = repo.tree(head);
    let sources = candidates(repo, &head, [&pattern])?;
    let is_cited = |site: &Site| {
        observation.evidence.iter().any(|it| match it {
            Evidence::Line { path, text, .. } => {
                let has_moved = || sources.iter().all(|source| source.path != *path);
                *path == site.path && tokens(text) == tokens(&site.text)
                    || site.path != fixed_in
                        && site.path.file_name() == path.file_name()
                        && has_moved()
            }
            _ => false,
        })
    };
    Ok(sites(&pattern, &fixed_in, &sources).iter().any(is_cited))
}

fn candidates<'a>(
    repo: &Repo,
    head: &GitTree,
    patterns: impl IntoIterator<Item = &'a Pattern>,
) -> Result<Vec<Source>, ReadError> {
    let needles: Vec<_> = patterns.into_iter().filter_map(Pattern::needle).collect();
    let paths = repo.files_holding(head.commit(), &needles)?;
    let paths: Vec<_> = paths.iter().filter(|path| fix::is_fixable(Role::of(path))).collect();
    Source::read_all(head, &paths)
}

fn sites(pattern: &Pattern, fixed_in: &RepoPath, sources: &[Source]) -> Vec<Site> {
    let Some(needle) = pattern.needle() else { return Vec::new() };
    let is_like_code =
        |it: &&Source| fix::is_fixable(it.role) && language(&it.path) == language(fixed_in);
    let mut sites = Vec::new();
    for source in sources.iter().filter(is_like_code) {
        let (lines, mut offset) = (source.lines(), 0);
        for (index, line) in lines.iter().enumerate() {
            let start = offset + line.len() - line.trim_start().len();
            offset += line.len() + 1;
            let closeness = line.contains(needle).then(|| pattern.closeness(&tokens(line)));
            let Some(closeness) = closeness.flatten() else { continue };
            let first = index.saturating_sub(4);
            let code: Vec<_> =
                lines[first..lines.len().min(index + 5)].iter().map(|it| tokens(it)).collect();
            let remarks = lines[index.saturating_sub(2)..=index].join(" ").to_lowercase();
            let is_excused = ON_PURPOSE.iter().any(|phrase| {
                remarks
                    .match_indices(phrase)
                    .any(|(at, _)| remarks[..at].ends_with([' ', '#', '/']))
            });
            if is_excused
                || pattern.is_mended_in(&statement(&code[index - first..]))
                || source.is_in_test_module(start)
                || source.is_comment(start)
            {
                continue;
            }
            sites.push(Site {
                path: source.path.clone(),
                line: source.line_number(start),
                text: line.trim().into(),
                closeness,
                setting: fix::setting(&code, index - first),
                neighbours: fix::neighbours(&code, index - first),
                has_means: pattern
                    .inserted
                    .iter()
                    .all(|it| !tokens::is_name(it) || source.text.contains(it)),
            });
            if sites.len() > MAX_SITES * 4 {
                return sites;
            }
        }
    }
    sites
}

/// The first line, and those that continue it.
fn statement(lines: &[Vec<String>]) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    for line in lines {
        tokens.extend(line.iter().cloned());
        let count = |bracket: &str| tokens.iter().filter(|it| *it == bracket).count();
        if count("(") <= count(")") {
            break;
        }
    }
    tokens
}

fn family(
    change: &Change,
    fix: &Fix,
    edit: &Edit,
    sources: &[Source],
) -> Option<(i32, Observation)> {
    let commit = &change.commit;
    let mut sites = sites(&edit.pattern, &edit.path, sources);
    let is_seen =
        |site: &Site| fix.seen.get(&site.path).is_some_and(|it| it.contains(&site.setting));
    let is_named =
        |site: &Site| commit.message.contains(site.path.as_str()) && site.path != edit.path;
    sites.retain(|site| !is_seen(site) && !is_named(site));
    let as_close = |site: &Site| sites.iter().filter(|it| it.closeness >= site.closeness).count();
    let weighed: Vec<_> = (sites.iter().filter(|site| as_close(site) <= MAX_SITES))
        .map(|site| (weight::of(&commit.message, fix, edit, site, as_close(site)), site))
        .collect();
    let most = weighed.iter().map(|(weight, _)| *weight).max()?;
    let confidence = weight::confidence(most)?;
    let cited =
        weighed.iter().filter(|(weight, _)| weight::confidence(*weight) == Some(confidence));
    let cited: Vec<_> = cited.map(|(_, site)| *site).collect();

    let places = list(cited.iter().map(|site| format!("{}:{}", site.path, site.line)));
    let (short, before) = (commit.id.short(), clipped(&edit.before, 120));
    let message =
        format!("{short} fixed `{before}` in {}, and the like still stands at {places}", edit.path);
    let lines = cited.iter().map(|site| Evidence::line(site.path.clone(), site.line, &site.text));
    let diff = Evidence::Diff {
        path: edit.path.clone(),
        diff: format!("-{}\n+{}\n", edit.before, edit.after),
    };
    let evidence = lines.chain([Evidence::commit(commit.id.clone(), commit.subject()), diff]);
    let memo = Memo { pattern: edit.pattern.clone(), fixed_in: edit.path.clone() };
    let observation = Observation {
        next_step: Some(format!("See whether the fix of {short} is needed at {places}")),
        severity: if weight::is_grave(&commit.message) { Severity::High } else { Severity::Medium },
        confidence,
        urgency: if confidence >= Confidence::Likely { Urgency::Days } else { Urgency::Weeks },
        memo: vec![serde_json::to_string(&memo).ok()?],
        concerns: Concerns { authors: vec![commit.author_email.clone()], ..Concerns::default() },
        ..Observation::new(Signal::BugFamily, edit.pattern.identity(), message, evidence).ok()?
    };
    Some((most, observation))
}
