//! `broken-assumption`: a commit took away something that others still count on.

mod definitions;
mod derived;
mod failure;
mod harmless;
mod harmless_config;
mod module_use;
mod name_use;
mod on_branches;
mod path_use;
mod reader;
mod removal;
mod search;
mod statement;
mod upkeep;
mod workflow;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{
    Concerns, Confidence, Evidence, Observation, Severity, Signal, Urgency,
};
use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::{GitTree, Repo};

use super::role::Role;
use super::text::Source;
use super::wording::list;
use super::{Change, NewCommits, trail};
use definitions::Kind;
pub(super) use on_branches::{BRANCH_KEY, Cache, on_open_branches};
use removal::{Removal, removals};
use search::{Search, Use};
use upkeep::Upkeep;

const MAX_CITED: usize = 19;
const MAX_REMEMBERED: usize = 30;

/// What one commit broke. It is told as one thing, so that a large move interrupts once.
#[derive(Default)]
struct Damage<'a>(Vec<(&'a Removal, Vec<Use>)>);

#[derive(Default)]
struct Cited(BTreeSet<(RepoPath, u32)>);

impl Cited {
    /// A line that names a file names its directories too.
    fn is_repeat(&mut self, removal: &Removal, found: &Use) -> bool {
        !self.0.insert((found.path.clone(), found.line)) && removal.kind == Kind::Directory
    }
}

pub(super) fn on_default_branch(new: &NewCommits<'_>) -> Result<Vec<Observation>, ReadError> {
    let (mut all, mut causes) = (Vec::new(), Vec::new());
    for change in new.mainline() {
        all.extend(removals(new.repo, change)?);
        causes.resize(all.len(), change);
    }
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let head = new.repo.tree(&new.head);
    let search = Search::everywhere(new.repo, &head, &all)?;
    let mut damage: BTreeMap<_, (&Change, Damage<'_>)> = BTreeMap::new();
    let (mut cited, mut upkeeps) = (Cited::default(), BTreeMap::new());
    for (index, (removal, change)) in all.iter().zip(causes).enumerate() {
        let uses = current_uses(&search, index)?;
        for mut found in older_than(new.repo, change, &head, removal, uses)? {
            if cited.is_repeat(removal, &found) {
                continue;
            } else if is_pressing(&found) {
                let upkeep = match upkeeps.entry(&change.commit.id) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => place.insert(Upkeep::before(new.repo, change)?),
                };
                if !upkeep.matters(removal, &found) {
                    found.severity = Severity::Low;
                }
            }
            let group = (&change.commit.id, is_pressing(&found));
            damage.entry(group).or_insert((change, Damage::default())).1.add(removal, found);
        }
    }
    let observations = damage.into_iter().filter_map(|((_, is_pressing), (change, damage))| {
        let first = damage.0.first()?.0;
        let key =
            format!("{:?} {}{}", first.kind, first.name, if is_pressing { "" } else { " (minor)" });
        let commit = (&change.commit.id, change.commit.subject());
        let concerns =
            Concerns { authors: vec![change.commit.author_email.clone()], ..Concerns::default() };
        Some(Observation { concerns, ..damage.observation(key, commit, None)? })
    });
    Ok(observations.collect())
}

pub(super) fn remainder(
    repo: &Repo,
    head: &CommitId,
    seen: Observation,
) -> Result<Option<Observation>, ReadError> {
    let (removals, head) = (remembered(&seen), repo.tree(head));
    let search = Search::everywhere(repo, &head, &removals)?;
    let (mut uses, mut cited) = (Vec::new(), Cited::default());
    for (index, removal) in removals.iter().enumerate() {
        let mut found = current_uses(&search, index)?;
        found.retain(|it| seen.urgency < Urgency::Days || is_pressing(it));
        found.retain(|it| !cited.is_repeat(removal, it));
        uses.extend(found.into_iter().map(|it| (removal, it)));
    }
    // Of more than can be cited, it is not known which mattered.
    if seen.evidence.len() <= MAX_CITED {
        let mut places = BTreeSet::new();
        let lines = uses.iter().filter(|(_, it)| places.insert((&it.path, it.line)));
        let left = trail::follow(repo, &seen, lines.map(|(_, it)| it.evidence(None)).collect());
        uses.retain(|(_, it)| left.contains(&it.evidence(None)));
    }
    let mut damage = Damage::default();
    uses.into_iter().for_each(|(removal, found)| damage.add(removal, found));
    let cause = seen.evidence.iter().find_map(Evidence::commit_and_subject);
    let now = cause.and_then(|cause| damage.observation(seen.key.clone(), cause, None));
    Ok(now.map(|Observation { message, next_step, evidence, .. }| {
        match evidence == seen.evidence {
            true => seen,
            false => Observation { message, next_step, evidence, ..seen },
        }
    }))
}

/// A file that has none of these has no bearing on it.
pub(super) fn needles(seen: &Observation) -> Vec<String> {
    remembered(seen).iter().flat_map(search::spellings).collect()
}

fn remembered(seen: &Observation) -> Vec<Removal> {
    seen.memo.iter().filter_map(|memo| serde_json::from_str(memo).ok()).collect()
}

/// On the default branch, code and tests are left to the compiler and to CI.
fn current_uses(search: &Search<'_>, index: usize) -> Result<Vec<Use>, ReadError> {
    if search.is_alive(index)? {
        return Ok(Vec::new());
    }
    let mut uses = search.uses(index)?;
    if is_made_at_run_time(search.removal(index), &uses) {
        let described = uses.iter_mut().filter(|it| it.role != Role::Script);
        described.for_each(|it| it.confidence = Confidence::Possible);
    }
    uses.retain(|it| !matches!(it.role, Role::Code | Role::Test) || it.severity == Severity::Low);
    Ok(uses)
}

/// A path that holds no program, and that the product's code still names, is one that the product
/// writes, or looks for in its user's project.
fn is_made_at_run_time(removal: &Removal, uses: &[Use]) -> bool {
    removal.is_path()
        && !Role::of(&removal.from).is_program()
        && uses.iter().any(|it| it.role == Role::Code && it.severity > Severity::Low)
}

/// A line that the commit itself wrote was written in the knowledge of the removal.
fn older_than(
    repo: &Repo,
    change: &Change,
    head: &GitTree,
    removal: &Removal,
    uses: Vec<Use>,
) -> Result<Vec<Use>, ReadError> {
    let mut older = Vec::new();
    for found in uses {
        let touched = change.files.iter().find(|file| file.after.as_ref() == Some(&found.path));
        let has_line = |commit: &CommitId, path| -> Result<bool, ReadError> {
            let source = match commit == head.commit() {
                true => Source::read(head, path)?,
                false => Source::read(&repo.tree(commit), path)?,
            };
            Ok(source.is_some_and(|source| source.has_line(&found.text)))
        };
        let is_written_by_it = match touched {
            Some(file) => {
                let was_there = file.before.as_ref().map(|path| has_line(&change.parent, path));
                !was_there.transpose()?.unwrap_or(false)
                    && has_line(&change.commit.id, &found.path)?
            }
            None => false,
        };
        if !is_written_by_it {
            older.push(found);
        } else if found.role.is_program() && found.severity > Severity::Low && !removal.is_path() {
            // Such as an import from a library that takes over.
            return Ok(Vec::new());
        }
    }
    Ok(older)
}

fn is_pressing(found: &Use) -> bool {
    found.confidence >= Confidence::Likely && found.severity >= Severity::Medium
}

impl<'a> Damage<'a> {
    fn add(&mut self, removal: &'a Removal, found: Use) {
        match self.0.last_mut() {
            Some((last, uses)) if *last == removal => uses.push(found),
            _ => self.0.push((removal, vec![found])),
        }
    }

    fn observation(
        &self,
        key: String,
        (commit, subject): (&CommitId, &str),
        branch: Option<&str>,
    ) -> Option<Observation> {
        let uses = || self.0.iter().flat_map(|(_, uses)| uses);
        let names = list(self.0.iter().map(|(it, _)| format!("`{}`", it.written(&it.name))));
        let files: BTreeSet<_> = uses().map(|found| &found.path).collect();
        let verb = if files.len() == 1 { "uses" } else { "use" };
        let place = branch.map(|name| format!(" on {name}")).unwrap_or_default();
        let (short, users) = (commit.short(), format!("{}{place}", list(files)));
        let (message, next_step) = match &self.0[..] {
            [(only @ Removal { successor: Some(new), .. }, _)] => {
                let new = only.written(new);
                let message =
                    format!("{short} replaced {names} with `{new}`, but {users} still {verb} it");
                (message, format!("Change {names} to `{new}` in {users}"))
            }
            _ => (
                format!("{short} removed {names}, which {users} still {verb}"),
                format!("Update {users}, or bring back what was removed"),
            ),
        };
        // Each removal is cited once before any is cited twice.
        let turns = (0..MAX_CITED)
            .flat_map(|turn| self.0.iter().filter_map(move |(_, uses)| uses.get(turn)));
        let mut places = BTreeSet::new();
        let turns = turns.filter(|found| places.insert((&found.path, found.line)));
        let lines = turns.take(MAX_CITED).map(|found| found.evidence(branch));
        let evidence = lines.chain([Evidence::commit(commit.clone(), subject)]);
        let strongest = uses().max_by_key(|found| (found.severity, found.confidence))?;
        let memo =
            self.0.iter().take(MAX_REMEMBERED).filter_map(|(it, _)| serde_json::to_string(it).ok());
        Some(Observation {
            next_step: Some(next_step),
            severity: strongest.severity,
            confidence: strongest.confidence,
            urgency: if is_pressing(strongest) { Urgency::Days } else { Urgency::Weeks },
            memo: memo.collect(),
            ..Observation::new(Signal::BrokenAssumption, key, message, evidence).ok()?
        })
    }
}
