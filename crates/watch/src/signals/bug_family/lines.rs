//! Single lines, expressions and calls that are like one that a fix replaced.

use driveby_core::RepoPath;
use driveby_core::insight::Evidence;
use driveby_git::AuthoredCommit;
use serde::{Deserialize, Serialize};

use super::fix::{self, Edit, Fix};
use super::pattern::{Closeness, Pattern, shape};
use super::tokens::{self, tokens};
use super::{Family, guard, is_suspect, weight};
use crate::signals::role::language;
use crate::signals::text::Source;
use crate::signals::wording::clipped;

/// What stands in more places than this is how the project does things, not a slip.
const MAX_SITES: usize = 12;

/// A line that matches a pattern.
pub(super) struct Site {
    pub path: RepoPath,
    pub line: u32,
    text: String,
    pub closeness: Closeness,
    setting: Vec<Vec<String>>,
    pub neighbours: Vec<Vec<String>>,
    /// Its file has every name that the fix needed and did not bring along.
    pub has_means: bool,
    /// It is no suspect, but still shows how common the pattern is.
    is_guarded: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Memo {
    pub pattern: Pattern,
    fixed_in: RepoPath,
}

impl Site {
    fn evidence(&self) -> Evidence {
        Evidence::line(self.path.clone(), self.line, &self.text)
    }
}

impl Memo {
    pub(super) fn suspects_in(&self, sources: &[Source]) -> Vec<Evidence> {
        let sites = sites(&self.pattern, &self.fixed_in, sources);
        sites.iter().filter(|it| !it.is_guarded).map(Site::evidence).collect()
    }
}

/// Whether two lines differ at most in their variables. Any other edit may be a fix of its own.
pub(super) fn are_alike(one: &Evidence, other: &Evidence) -> bool {
    match (one, other) {
        (Evidence::Line { text: one, .. }, Evidence::Line { text: other, .. }) => {
            shape(&tokens(one)) == shape(&tokens(other)) || *one == driveby_spool::redact(other)
        }
        _ => false,
    }
}

/// The lines of one fix are one story, so only the weightiest is told.
pub(super) fn family(commit: &AuthoredCommit, fix: &Fix, sources: &[Source]) -> Option<Family> {
    let families = fix.edits.iter().filter_map(|edit| weighed(commit, fix, edit, sources));
    families.max_by_key(|(weight, _)| *weight).map(|(_, family)| family)
}

fn sites(pattern: &Pattern, fixed_in: &RepoPath, sources: &[Source]) -> Vec<Site> {
    let Some(needle) = pattern.needle() else { return Vec::new() };
    let is_like_code =
        |it: &&Source| fix::is_fixable(it.role) && language(&it.path) == language(fixed_in);
    let mut sites = Vec::new();
    for source in sources.iter().filter(is_like_code) {
        let lines = source.lines();
        for (index, line) in lines.iter().enumerate() {
            let closeness = line.contains(needle).then(|| pattern.closeness(&tokens(line)));
            let Some(closeness) = closeness.flatten() else { continue };
            let first = index.saturating_sub(4);
            let code: Vec<_> =
                lines[first..lines.len().min(index + 5)].iter().map(|it| tokens(it)).collect();
            if pattern.is_mended_in(&statement(&code[index - first..]))
                || !is_suspect(source, &lines, index)
            {
                continue;
            }
            sites.push(Site {
                path: source.path.clone(),
                line: source.line_number(source.offset_of(index)),
                text: line.trim().into(),
                closeness,
                setting: fix::setting(&code, index - first),
                neighbours: fix::neighbours(&code, index - first),
                has_means: pattern
                    .inserted
                    .iter()
                    .all(|it| !tokens::is_name(it) || source.text.contains(it)),
                is_guarded: pattern.yields_to_a_guard && guard::covers(&code, index - first),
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

fn weighed(
    commit: &AuthoredCommit,
    fix: &Fix,
    edit: &Edit,
    sources: &[Source],
) -> Option<(i32, Family)> {
    let mut sites = sites(&edit.pattern, &edit.path, sources);
    let is_seen =
        |site: &Site| fix.seen.get(&site.path).is_some_and(|it| it.contains(&site.setting));
    let is_named =
        |site: &Site| commit.message.contains(site.path.as_str()) && site.path != edit.path;
    sites.retain(|site| !is_seen(site) && !is_named(site));
    let as_close = |site: &Site| sites.iter().filter(|it| it.closeness >= site.closeness).count();
    let weighed: Vec<_> = (sites.iter().filter(|it| !it.is_guarded && as_close(it) <= MAX_SITES))
        .map(|site| (weight::of(&commit.message, fix, edit, site, as_close(site)), site))
        .collect();
    let most = weighed.iter().map(|(weight, _)| *weight).max()?;
    let confidence = weight::confidence(most)?;
    let cited =
        weighed.iter().filter(|(weight, _)| weight::confidence(*weight) == Some(confidence));
    let lines = cited.map(|(_, site)| site.evidence());
    let (short, before) = (commit.id.short(), clipped(&edit.before, 120));
    let diff = format!("-{}\n+{}\n", edit.before, edit.after);
    let memo = Memo { pattern: edit.pattern.clone(), fixed_in: edit.path.clone() };
    let family = Family {
        key: edit.pattern.identity(),
        story: format!("{short} fixed `{before}` in {}, and the like", edit.path),
        confidence,
        lines: lines.collect(),
        diff: Evidence::Diff { path: edit.path.clone(), diff },
        memo: super::Memo::Lines(memo),
    };
    Some((most, family))
}
