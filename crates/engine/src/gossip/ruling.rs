//! What a person decides about clusters. Each ruling pins the lines, so it is not undone.

use driveby_cluster::{ClusterError, Tally};
use driveby_core::{
    Actor, Channel, Cluster, ClusterId, EventKind, LineId, Promotion, RepoId, State, Status, Step,
};
use driveby_store::{Store, Transaction};

use super::changes::{apply, record_of};
use super::memory::{Memory, Room};
use super::tallies::spread_cap;
use super::{draft, promote};
use crate::ledger::{advance_as, event, finding, now};
use crate::{Code, Engine, Error, Result};

pub(crate) struct Bench<'a> {
    pub engine: &'a Engine,
    pub memory: &'a Memory,
    pub by: &'a Actor,
}

/// An id that was merged away leads to its heir.
pub(crate) fn find(store: &Store, id: ClusterId) -> Result<(ClusterId, Channel)> {
    let heir = store.heir_of(id)?;
    let first = store.first_line_of(heir)?.ok_or_else(|| no_such_cluster(id))?;
    Ok((heir, first.line.channel))
}

pub(crate) fn no_such_cluster(id: ClusterId) -> Error {
    Error::new(Code::NotFound, format!("there is no cluster {id}"), "`driveby clusters` lists them")
}

pub(super) fn no_such_line(id: LineId) -> Error {
    unfit(ClusterError::UnknownLine(id))
}

fn unfit(cause: ClusterError) -> Error {
    Error::new(Code::Usage, cause, "`driveby clusters show ID` lists a cluster's lines")
}

/// Each gives the cluster that has come of it.
impl Bench<'_> {
    pub(crate) fn merge(self, from: ClusterId, into: ClusterId) -> Result<ClusterId> {
        let store = self.engine.store()?;
        let ((from, channel), (into, other)) = (find(store, from)?, find(store, into)?);
        if channel != other {
            let message = "gossip and retro are clustered apart";
            return Err(Error::new(Code::Usage, message, "name two clusters of one kind"));
        }
        self.memory.bring_in(self.engine, &[from, into], &[])?;
        self.memory.change(self.engine, channel, |store, room| {
            let changes = room.clustering.join(from, into).map_err(unfit)?;
            room.planner.follow(&changes);
            apply(store, &changes, self.by)?;
            ask_again(store, room, into).map(|()| into)
        })
    }

    pub(crate) fn split(self, lines: &[LineId]) -> Result<ClusterId> {
        let first = *lines.first().ok_or_else(|| unfit(ClusterError::NothingToSplit))?;
        let heard = self.engine.store()?.line(first)?;
        let heard = heard.ok_or_else(|| unfit(ClusterError::UnknownLine(first)))?;
        let channel = heard.line.channel;
        self.memory.bring_in(self.engine, heard.cluster.as_slice(), lines)?;
        self.memory.change(self.engine, channel, |store, room| {
            let old = room.clustering.cluster_of(first);
            let (new, changes) = room.clustering.split(lines).map_err(unfit)?;
            apply(store, &changes, self.by)?;
            store
                .save_cluster(Cluster::new(new, channel), &event(self.by, EventKind::Split, ""))?;
            old.into_iter().chain([new]).try_for_each(|id| ask_again(store, room, id)).map(|()| new)
        })
    }

    pub(crate) fn mute(self, id: ClusterId, muted: bool) -> Result<ClusterId> {
        let kind = if muted { EventKind::Muted } else { EventKind::Unmuted };
        self.amend(id, kind, |_, cluster| {
            cluster.muted = muted;
            Ok(())
        })
    }

    pub(crate) fn note(self, id: ClusterId, workaround: Option<String>) -> Result<ClusterId> {
        self.amend(id, EventKind::Noted, |_, cluster| {
            cluster.workaround = workaround;
            Ok(())
        })
    }

    /// Gives it a finding in `repo`, in the place of a draft or of one whose fix has not held.
    pub(crate) fn promote(self, id: ClusterId, repo: RepoId) -> Result<ClusterId> {
        let by = self.by;
        self.amend(id, EventKind::Promoted, |store, cluster| {
            make_way(store, cluster, by)?;
            let lines = store.lines_of(cluster.id)?;
            let since = cluster.resolutions.last().map(|it| it.at.a_day_before());
            let mut recent = lines.clone();
            recent.retain(|it| since.is_none_or(|since| it.line.at >= since));
            let cited = if recent.is_empty() { &lines } else { &recent };
            let fresh = draft::undistilled(cited, spread_cap(store)?);
            let first_heard = lines.iter().map(|it| it.line.at).min().unwrap_or_else(now);
            let promotion = cluster.promotion.get_or_insert_with(|| Promotion {
                at: now(),
                first_heard,
                draft: fresh.clone(),
                finding: None,
            });
            (promotion.draft.owner, promotion.draft.evidence) = (Some(repo), fresh.evidence);
            let queued = Status::Queued { approved: None };
            promotion.finding = Some(promote::enter(store, promotion, id, repo, queued, by)?);
            cluster.muted = false;
            Ok(())
        })
    }

    fn amend(
        self,
        id: ClusterId,
        kind: EventKind,
        change: impl FnOnce(&Transaction<'_>, &mut Cluster) -> Result<()>,
    ) -> Result<ClusterId> {
        let (id, channel) = find(self.engine.store()?, id)?;
        self.memory.bring_in(self.engine, &[id], &[])?;
        self.memory.change(self.engine, channel, |store, room| {
            apply(store, &room.clustering.keep(id).map_err(unfit)?, self.by)?;
            let mut cluster = record_of(store, id, channel)?;
            change(store, &mut cluster)?;
            match cluster.is_settled() {
                true => room.planner.settle(id),
                false => room.planner.unsettle(id),
            }
            store.save_cluster(cluster, &event(self.by, kind, ""))?;
            if kind == EventKind::Unmuted {
                ask_again(store, room, id)?;
            }
            Ok(id)
        })
    }
}

/// Only a new line gives rise to a question, and after a ruling none may ever come.
fn ask_again(store: &Transaction<'_>, room: &mut Room, id: ClusterId) -> Result<()> {
    let is_settled = store.cluster(id)?.is_some_and(|it| it.is_settled());
    let tally = store.tallies::<Tally>(&[id])?.remove(&id).map(|(_, tally)| tally);
    let Some(tally) = tally.filter(|it| !is_settled && it.recurs()) else { return Ok(()) };
    store.mark_unshown(id)?;
    room.planner.unshow(room.clustering.lines_of(id));
    for latest in store.lines(&tally.witnesses(1))? {
        store.queue_for_the_distiller(&[(latest.id, &latest.line.agent)])?;
    }
    Ok(())
}

fn make_way(store: &Transaction<'_>, cluster: &Cluster, by: &Actor) -> Result<()> {
    let Some(old) = cluster.finding().map(|id| finding(store, id)).transpose()? else {
        return Ok(());
    };
    match old.state() {
        State::Held if draft::is_a_draft(&old) => {
            let why = format!("a person has promoted {} afresh", cluster.id);
            advance_as(by, store, &old, Step::Supersede { why }).map(drop)
        }
        _ if cluster.has_regressed() && !old.state().is_unfinished() => Ok(()),
        _ => {
            let message = format!("{} has the finding {} already", cluster.id, old.id);
            let verb = if old.state() == State::Declined { "retry" } else { "show" };
            Err(Error::new(Code::WrongState, message, format!("try `driveby {verb} {}`", old.id)))
        }
    }
}
