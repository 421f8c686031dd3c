//! What agents complain of, and whether a fix has stopped them.

use askama::Template;
use axum::extract::Path;
use driveby_core::{Channel, ClusterState};
use driveby_engine::Command;
use driveby_engine::commands::boards::{GossipBoard, ShowGossip, ShowTrend};
use driveby_engine::commands::{ClusterDetail, ListClusters, ShowCluster, Trend};
use serde::Deserialize;

use super::Answer;
use crate::serve::dashboard::chart::Chart;
use crate::serve::dashboard::frame::{Frame, Section, Tab};
use crate::serve::dashboard::visit::{Visit, malformed};
use crate::serve::dashboard::words;

const CLUSTERS_A_PAGE: usize = 25;

#[derive(Deserialize)]
struct Filter {
    channel: Option<Channel>,
    #[serde(default)]
    skip: u16,
}

#[derive(Template)]
#[template(path = "clusters.html")]
struct ClustersPage {
    frame: Frame,
    channel: Channel,
    board: GossipBoard,
    /// Where the next page starts, if there is one.
    next: Option<usize>,
}

pub(in crate::serve::dashboard) async fn clusters(visit: Visit) -> Answer {
    let Filter { channel, skip } = visit.query()?;
    let (channel, skip) = (channel.unwrap_or(Channel::Gossip), usize::from(skip));
    let page = visit.show(Section::Clusters, move |engine, caller, frame| {
        let list = ListClusters { channel, skip, most: Some(CLUSTERS_A_PAGE + 1) };
        let mut board = ShowGossip(list).execute(engine, caller)?;
        let next = (board.ranked.len() > CLUSTERS_A_PAGE).then_some(skip + CLUSTERS_A_PAGE);
        board.ranked.truncate(CLUSTERS_A_PAGE);
        Ok(ClustersPage { frame, channel, board, next })
    });
    page.await
}

impl ClustersPage {
    fn filters(&self) -> impl Iterator<Item = Tab> {
        let channels = [(Channel::Gossip, "said by agents"), (Channel::Retro, "from transcripts")];
        channels.into_iter().map(|(channel, label)| Tab {
            href: self.frame.link_with("/clusters", &[("channel", channel.name())]),
            label: label.into(),
            count: None,
            is_current: channel == self.channel,
        })
    }

    fn more(&self) -> Option<String> {
        let fields = [("channel", self.channel.name()), ("skip", &self.next?.to_string())];
        Some(self.frame.link_with("/clusters", &fields))
    }
}

#[derive(Template)]
#[template(path = "cluster.html")]
struct ClusterPage {
    frame: Frame,
    detail: ClusterDetail,
    trend: Option<Trend>,
}

pub(in crate::serve::dashboard) async fn cluster(visit: Visit, Path(id): Path<String>) -> Answer {
    let id = id.parse().map_err(malformed)?;
    let page = visit.show(Section::Clusters, move |engine, caller, frame| {
        let detail = ShowCluster { id }.execute(engine, caller)?;
        Ok(ClusterPage { frame, detail, trend: ShowTrend(id).execute(engine, caller)? })
    });
    page.await
}

impl ClusterPage {
    fn is_muted(&self) -> bool {
        self.detail.cluster.state == ClusterState::Muted
    }

    fn wants_a_finding(&self) -> bool {
        let cluster = &self.detail.cluster;
        let lacks_one = cluster.finding.is_none() || cluster.state == ClusterState::Regressed;
        lacks_one && !self.is_muted() && !self.frame.repos.is_empty()
    }

    fn was_heard_in(&self, repo: &str) -> bool {
        self.detail.cluster.repo.as_deref() == Some(repo)
    }
}
