//! Clusters that have come back, or keep coming. Only the distiller's title names one.

use driveby_core::{Channel, ClusterState};

use super::{ActionKind, Candidate, NextAction, Outlook};
use crate::Result;
use crate::gossip::{ClusterView, Gallery, Lens};

pub(super) fn clusters<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    let mut gallery = Gallery::new(outlook.store, false)?;
    let is_in_view = |id| outlook.repos.iter().any(|repo| repo.id == id);
    for channel in Channel::ALL {
        let calling = gallery.calling(channel, |repo| repo.is_none_or(is_in_view))?;
        let mut clusters = Lens::of(outlook.engine, outlook.caller)?.narrow(calling)?;
        clusters.retain(|cluster| outlook.takes_in(cluster.repo.as_deref()));
        candidates.extend(clusters.into_iter().filter_map(|it| offer(outlook, channel, it)));
    }
    Ok(candidates)
}

fn offer<'a>(outlook: &Outlook<'_>, channel: Channel, it: ClusterView) -> Option<Candidate<'a>> {
    let ClusterView { id, count, agents, repo, finding, .. } = it;
    let is_for_a_person = outlook.is_for_a_person();
    let (kind, news) = match it.state {
        ClusterState::Regressed => (ActionKind::Regression, "is back after its fix"),
        ClusterState::Held if is_for_a_person => (ActionKind::Held, "waits for your decision"),
        ClusterState::Held | ClusterState::Recurring => (ActionKind::Cluster, "keeps coming up"),
        _ => return None,
    };
    let subject = it.title.map(|title| format!(": {title}")).unwrap_or_default();
    let (name, last) = (channel.name(), it.last_heard);
    let mut evidence = vec![format!("{name} lines: {count}; agents: {agents}; the last at {last}")];
    evidence.extend(it.workaround.map(|words| format!("the workaround: {words}")));
    evidence.extend(it.next.filter(|_| is_for_a_person && kind == ActionKind::Regression));
    let command = match finding.filter(|_| kind == ActionKind::Held) {
        Some(finding) => format!("driveby show {finding}"),
        None if is_for_a_person => format!("driveby clusters show {id}"),
        None if channel == Channel::Retro => "driveby clusters --retro".into(),
        None => "driveby clusters".into(),
    };
    let title = format!("Cluster {id} {news}{subject}");
    let action = NextAction { kind, title, evidence, command, repo, finding };
    Some(Candidate { weight: agents as u64, ..action.into() })
}
