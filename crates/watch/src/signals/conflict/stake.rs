//! How much work a conflict puts at stake. Most are settled in a minute, when they come up.

use std::collections::BTreeSet;

use driveby_core::RepoPath;
use serde::{Deserialize, Serialize};

use crate::signals::branches::Branch;
use crate::signals::role::{Role, is_one_of, is_routine};
use crate::signals::text::{Hunk, Source, is_word_char, looks_like_comment};

/// With so many contested lines of code on each side, which are at least one in so many of what it
/// changed in those files, it pays to agree on an order beforehand.
const MUCH: (usize, usize) = (60, 2);
const SOME: (usize, usize) = (5, 2);
/// Like subjects mean the same job only where each branch has this much at stake.
const IN_EARNEST: (usize, usize) = (1, 6);
/// Of the code files that either changes, both change so many in a hundred. The same job needs the
/// same files, and unrelated features only brush each other.
const SAME_GROUND: usize = 75;
const COMMON_GROUND: usize = 33;
/// Fewer lines in a single file are no loss.
const LEAST_WORK_LINES: usize = 3;
/// Less is written at one sitting, and is finished by the time that it is offered.
const LARGE_JOB_LINES: usize = 40;
/// Work that is closer in time than this may be that of two agents for one person.
const SIDE_BY_SIDE_SECONDS: i64 = 15 * 60;
const SAME_DAY_SECONDS: i64 = 24 * 3600;
/// A branch that changes more files sweeps over lines without caring what they do.
const SWEEPING_FILES: usize = 40;
const IMPORTING: &str = "import from use require include using mod";
const DECLARING: &str = "def fn func function class struct enum impl type interface const static \
    let var pub export async public private protected case";

/// Of one file, for each of the two branches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stake {
    path: RepoPath,
    /// Lines that cannot be merged without choosing between the two.
    contested: [usize; 2],
    changed: [usize; 2],
}

impl Stake {
    pub(super) fn of(
        file: &Source,
        base: &[&str],
        sides: &[Vec<&str>; 2],
        changes: &[Vec<Hunk>; 2],
    ) -> Self {
        let is_code = matches!(file.role, Role::Code | Role::Script);
        let counts = |line: &&&str| {
            line.contains(is_word_char)
                && (file.role == Role::Doc
                    || !looks_like_comment(line) && !is_one_of(first_word(line), IMPORTING))
        };
        let written = |side: usize, hunk: &Hunk| &sides[side][hunk.new.clone()];
        let size = |side: usize, hunk: &Hunk| {
            let [gone, came] = [&base[hunk.old.clone()], written(side, hunk)];
            gone.iter().filter(counts).count().max(came.iter().filter(counts).count())
        };
        let at_stake = |side: usize, own: &Hunk, other: &Hunk| {
            let (ours, theirs) = (written(side, own), written(1 - side, other));
            let is_contested = match own.old.is_empty() && other.old.is_empty() {
                // Two new definitions, tests or paragraphs are simply both kept.
                true => {
                    own.old == other.old
                        && (base.is_empty() || is_code && is_step(ours) && is_step(theirs))
                }
                // So are changes to lines that are merely next to each other.
                false => own.old.start < other.old.end && other.old.start < own.old.end,
            };
            // What the other has as well is not lost.
            let shared = ours.iter().filter(counts).filter(|it| theirs.contains(it)).count();
            match is_contested && ours != theirs && file.role != Role::Foreign {
                true => size(side, own) - shared,
                false => 0,
            }
        };
        let contested = [0, 1].map(|side| {
            let most = |own| changes[1 - side].iter().map(|it| at_stake(side, own, it)).max();
            changes[side].iter().filter_map(most).sum()
        });
        let changed = [0, 1].map(|side| changes[side].iter().map(|it| size(side, it)).sum());
        Self { path: file.path.clone(), contested, changed }
    }
}

/// Whether git would stop at the two.
pub(super) fn meet(a: &Hunk, b: &Hunk) -> bool {
    a.old.start <= b.old.end && b.old.start <= a.old.end
}

/// Manifests, settings and CI matrices are lists, from which one takes the newer entry or both.
pub(super) fn takes_thought(path: &RepoPath) -> bool {
    !is_routine(path) && !matches!(Role::of(path), Role::Config | Role::Foreign)
}

/// What one branch has in the files that conflict.
#[derive(Clone, Copy)]
struct Share {
    contested: usize,
    changed: usize,
}

impl Share {
    fn of(stakes: &[&Stake], side: usize, counts: impl Fn(Role) -> bool) -> Self {
        let stakes = || stakes.iter().filter(|it| counts(Role::of(&it.path)));
        Self {
            contested: stakes().map(|it| it.contested[side]).sum(),
            changed: stakes().map(|it| it.changed[side]).sum(),
        }
    }

    /// Whether at least `lines` are contested, and one in `part` of all that it changed there.
    fn has(self, lines: usize, part: usize) -> bool {
        self.contested >= lines && self.contested * part >= self.changed
    }
}

#[derive(Clone, Copy)]
pub(super) enum Cost {
    /// By what they say, the work of one will be thrown away.
    SameJob,
    /// So will this, but one of them did not take long.
    SameSmallJob,
    /// One has to be written again.
    Rework,
    /// They disagree about lines that are soon reconciled.
    SameLines,
}

/// `None` for what is settled in a minute.
pub(super) fn cost(both: [&Branch; 2], files: &[RepoPath], stakes: &[Stake]) -> Option<Cost> {
    let stakes: Vec<_> = stakes.iter().filter(|it| files.contains(&it.path)).collect();
    let logic = [0, 1].map(|side| Share::of(&stakes, side, |role| role == Role::Code));
    let does_little_else = |side: usize| {
        // Tests and documents may come along with code, but not the other way round.
        let is_main_work = |path: &RepoPath| match logic[side].contested {
            0 => takes_thought(path),
            _ => Role::of(path) == Role::Code,
        };
        let mut work = both[side].work.files.changed.iter().filter(|it| is_main_work(it));
        Share::of(&stakes, side, |role| role != Role::Doc).contested > 0
            && Share::of(&stakes, side, |_| true).has(1, 2)
            && work.all(|it| files.contains(it))
    };
    let [a, b] = both.map(|branch| &branch.work);
    let share_a_purpose = a.purpose.is_shared_with(&b.purpose);
    let are_rivals = does_little_else(0) && does_little_else(1);
    let have = |(lines, part)| logic.iter().all(|it| it.has(lines, part));
    let is_one_job = share_a_purpose && (are_rivals || have(IN_EARNEST));
    let ground = shared_ground(both);
    let is_small = |side: usize| {
        both[side].work.files.changed.len() == 1 && logic[side].changed < LEAST_WORK_LINES
    };
    match () {
        () if [a, b].iter().any(|work| work.files.changed.len() > SWEEPING_FILES) => None,
        // Whoever has a hand in both knows what each holds, and that a second try replaces the first.
        () if a.may_share_a_hand_with(b) => {
            let pause = if share_a_purpose { SIDE_BY_SIDE_SECONDS } else { SAME_DAY_SECONDS };
            let is_offered_again = share_a_purpose && both.iter().all(|it| it.is_offered());
            (are_rivals && !is_offered_again && a.apart_from(b) <= pause).then_some(Cost::SameLines)
        }
        () if is_one_job && ground >= SAME_GROUND && !is_small(0) && !is_small(1) => {
            let is_large = logic.iter().all(|it| it.changed >= LARGE_JOB_LINES);
            Some(if is_large { Cost::SameJob } else { Cost::SameSmallJob })
        }
        () if have(MUCH) => Some(Cost::Rework),
        () => (are_rivals || ground >= COMMON_GROUND && (is_one_job || have(SOME)))
            .then_some(Cost::SameLines),
    }
}

fn shared_ground(both: [&Branch; 2]) -> usize {
    let [a, b] = both.map(|branch| {
        BTreeSet::from_iter(
            branch.work.files.changed.iter().filter(|it| Role::of(it) == Role::Code),
        )
    });
    100 * a.intersection(&b).count() / a.union(&b).count().max(1)
}

/// Whether added lines do something, so that their order matters, and do not just declare or list.
fn is_step(lines: &[&str]) -> bool {
    let mut code = lines.iter().filter(|it| it.contains(is_word_char) && !looks_like_comment(it));
    code.next().is_some_and(|line| {
        let head = line.split('(').next().unwrap_or_default().trim().trim_end_matches(':');
        !is_one_of(first_word(line), DECLARING)
            && !head.starts_with(['@', '#', '.', '"', '\''])
            && !head.contains(": ")
            && !head.contains(" = ")
            && !line.trim_end().ends_with(',')
    })
}

fn first_word(line: &str) -> &str {
    line.split(|c| !is_word_char(c)).find(|word| !word.is_empty()).unwrap_or_default()
}
