//! Clusters, with how often they are heard.

use driveby_core::{Channel, ClusterId};
use driveby_store::Store;
use serde::{Deserialize, Serialize};

use super::recent_days;
use crate::commands::ListClusters;
use crate::gossip::{ClusterView, Gallery, Lens, Trend};
use crate::{Caller, Command, Engine, Result};

const MOST_FIXED: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowGossip(pub ListClusters);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GossipBoard {
    /// Those whose fix is the latest.
    pub fixed: Vec<(ClusterView, Trend)>,
    pub ranked: Vec<HeardCluster>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeardCluster {
    pub cluster: ClusterView,
    /// For the past two weeks. A token for some repositories gets none, as they count all lines.
    pub lines_per_day: Vec<u64>,
}

impl Command for ShowGossip {
    type Response = GossipBoard;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<GossipBoard> {
        let ShowGossip(list) = self;
        let has_fixes = list.skip == 0 && list.channel == Channel::Gossip;
        let (ranked, store) = (list.execute(engine, caller)?, engine.store()?);
        let mut board = GossipBoard::default();
        for cluster in ranked {
            let days = caller.sees_all().then(|| lines_per_day(store, cluster.id)).transpose()?;
            board.ranked.push(HeardCluster { cluster, lines_per_day: days.unwrap_or_default() });
        }
        let mut gallery = Gallery::new(store, caller.is_an_operator())?;
        let lens = Lens::of(engine, caller)?;
        let fixed = if has_fixes { gallery.lately_fixed()? } else { Vec::new() };
        for cluster in lens.narrow(fixed)?.into_iter().take(MOST_FIXED) {
            let trend = trend(&mut gallery, &lens, cluster.id)?;
            board.fixed.extend(trend.map(|trend| (cluster, trend)));
        }
        Ok(board)
    }
}

fn lines_per_day(store: &Store, cluster: ClusterId) -> Result<Vec<u64>> {
    let days = recent_days();
    let heard = store.lines_per_day(cluster, days[0])?;
    let on = |day| heard.iter().find(|(it, _)| *it == day).map_or(0, |(_, lines)| *lines);
    Ok(days.into_iter().map(on).collect())
}

/// Its answer is `None` for a cluster that reaches beyond the caller's repositories.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShowTrend(pub ClusterId);

impl Command for ShowTrend {
    type Response = Option<Trend>;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<Option<Trend>> {
        trend(&mut Gallery::new(engine.store()?, false)?, &Lens::of(engine, caller)?, self.0)
    }
}

fn trend(gallery: &mut Gallery<'_>, lens: &Lens<'_>, id: ClusterId) -> Result<Option<Trend>> {
    let (id, own_lines) = lens.open(id)?;
    own_lines.is_none().then(|| gallery.trend(id)).transpose()
}
