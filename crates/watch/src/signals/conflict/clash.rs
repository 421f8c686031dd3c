//! Where in their files two branches get in each other's way, and how much is at stake there.

use driveby_core::insight::Evidence;
use driveby_core::{ReadError, RepoPath};
use driveby_git::{GitTree, Repo};
use serde::{Deserialize, Serialize};

use super::stake::{Stake, meet, takes_thought};
use crate::signals::branches::Branch;
use crate::signals::text::{Hunk, Source, hunks};
use crate::signals::wording::clipped;

pub(super) const CITED_FILES: usize = 4;
const WEIGHED_FILES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Clash {
    /// In each file, where each branch first changes lines that the other changes too.
    pub lines: Vec<Evidence>,
    #[serde(default)]
    pub stakes: Vec<Stake>,
}

impl Clash {
    pub(super) fn read(
        repo: &Repo,
        both: [&Branch; 2],
        files: &[RepoPath],
    ) -> Result<Self, ReadError> {
        let [a, b] = both;
        let base = match a.work.fork == b.work.fork {
            true => None,
            false => repo.common_ancestor(&a.head, &b.head)?,
        };
        let base = base.as_ref().unwrap_or(&a.work.fork);
        let trees = [base, &a.head, &b.head].map(|commit| repo.tree(commit));
        let (weighty, routine): (Vec<_>, Vec<_>) = files.iter().partition(|it| takes_thought(it));
        let mut clash = Self::default();
        for (rank, path) in weighty.into_iter().chain(routine).enumerate() {
            if rank >= if takes_thought(path) { WEIGHED_FILES } else { CITED_FILES } {
                break;
            }
            let [base, ours, theirs] = trees.each_ref().map(|tree| version(tree, path));
            let (base, sources) = (base?, [ours?, theirs?]);
            let base = base.as_ref().map(Source::lines).unwrap_or_default();
            let sides =
                sources.each_ref().map(|side| side.as_ref().map(Source::lines).unwrap_or_default());
            let changes = sides.each_ref().map(|side| hunks(&base, side));
            if let Some(source) = sources.iter().flatten().next().filter(|_| takes_thought(path)) {
                clash.stakes.push(Stake::of(source, &base, &sides, &changes));
            }
            for (index, branch) in both.into_iter().enumerate().filter(|_| rank < CITED_FILES) {
                let meets = |own: &&Hunk| {
                    changes[1 - index].iter().any(|other| {
                        meet(own, other)
                            && sides[index][own.new.clone()] != sides[1 - index][other.new.clone()]
                    })
                };
                clash.lines.extend(changes[index].iter().find(meets).and_then(|hunk| {
                    let at = hunk.new.start.min(sides[index].len().saturating_sub(1));
                    Some(Evidence::Line {
                        path: path.clone(),
                        line: u32::try_from(at + 1).ok()?,
                        text: clipped(sides[index].get(at)?, 200),
                        branch: Some(branch.name.clone()),
                    })
                }));
            }
        }
        Ok(clash)
    }
}

fn version(tree: &GitTree, path: &RepoPath) -> Result<Option<Source>, ReadError> {
    match Source::read(tree, path) {
        Err(_) if tree.lacks_contents(path)? => Ok(None),
        read => read,
    }
}
