//! Giving a promoted cluster its finding.

use driveby_core::{
    Actor, Cluster, ClusterId, EventKind, Finding, FindingId, Inquiry, Promotion, RepoId, Source,
    Status,
};
use driveby_store::{Store, Transaction};

use super::{draft, lines};
use crate::Result;
use crate::ledger::{event, unexamined};

/// Of the promoted clusters that were changed after this place in the log, those that have no finding
/// yet, each with the repository that is to have it.
pub(crate) fn awaiting_a_finding(
    store: &Store,
    place_in_log: i64,
) -> Result<Vec<(Cluster, RepoId)>> {
    let mut waiting = Vec::new();
    for cluster in store.clusters_without_a_finding(place_in_log)? {
        let Some(promotion) = &cluster.promotion else { continue };
        let heard_in = draft::repos_by_voices(&lines(store, &promotion.draft.evidence)?);
        if let Some(repo) = promotion.draft.owner.or(heard_in.first().copied()) {
            waiting.push((cluster.record, repo));
        }
    }
    Ok(waiting)
}

/// Does nothing if the cluster has changed since it was read.
pub(crate) fn give_a_finding(
    store: &Transaction<'_>,
    mut cluster: Cluster,
    repo: RepoId,
    is_public: bool,
) -> Result<()> {
    let is_unchanged = store.cluster(cluster.id)?.is_some_and(|it| it.record == cluster);
    let Some(promotion) = cluster.promotion.as_mut().filter(|_| is_unchanged) else {
        return Ok(());
    };
    let evidence = lines(store, &promotion.draft.evidence)?;
    let hold = draft::hold_for(&draft::doubts(&promotion.draft, &evidence, is_public));
    let status = hold.map_or(Status::New, |hold| Status::Held { hold });
    let (by, id) = (Actor::engine(), cluster.id);
    let finding = enter(store, promotion, id, repo, status, &by)?;
    promotion.finding = Some(finding);
    Ok(store.save_cluster(cluster, &event(&by, EventKind::Assigned, finding.to_string()))?)
}

pub(super) fn enter(
    store: &Transaction<'_>,
    promotion: &Promotion,
    cluster: ClusterId,
    repo: RepoId,
    status: Status,
    by: &Actor,
) -> Result<FindingId> {
    let noticed = event(by, EventKind::Noticed, format!("from {cluster}"));
    let story = draft::story(&promotion.draft, &lines(store, &promotion.draft.evidence)?);
    let new = |id| Finding {
        claim: story.title.clone(),
        inquiry: Some(Inquiry::new(story, Vec::new()).into()),
        status,
        ..unexamined(FindingId(id), repo, Source::Gossip, &noticed)
    };
    Ok(store.insert(new, &noticed)?.id)
}
