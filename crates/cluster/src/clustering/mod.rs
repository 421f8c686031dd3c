//! The clusters of a stream of lines.
//!
//! Every decision depends only on what the caller stores, so a restored state goes on as the
//! original would have.

mod link;
mod ruling;
mod search;

use std::collections::{BTreeMap, HashMap};

pub use search::Neighbour;

use crate::embed::opening;
use crate::index::Index;
use crate::names::Names;
use crate::{ClusterId, Judge, LineId, ModelId, Vector};

/// To be stored in order, and all of one call together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// A new line has its cluster, or an earlier one has moved. The cluster may be new.
    Placed { line: LineId, cluster: ClusterId },
    /// Every line of `from` is now in `into`, and `from` is no more.
    Merged { from: ClusterId, into: ClusterId },
    /// From now on only a ruling moves the line.
    Pinned { line: LineId, by: Judge },
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredLine {
    pub id: LineId,
    pub text: String,
    pub vector: Vector,
    pub cluster: ClusterId,
    pub pinned: Option<Judge>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClusterError {
    #[error("line {0} is clustered already")]
    RepeatedLine(LineId),
    #[error("there is no line {0}")]
    UnknownLine(LineId),
    #[error("there is no cluster {0}")]
    UnknownCluster(ClusterId),
    #[error("a vector is from model {found}, not {expected}; embed its text again")]
    OtherModel { expected: ModelId, found: ModelId },
    #[error("a split needs some of the lines of one cluster, but not all")]
    NothingToSplit,
}

/// The lines of one cluster that have the same words. They count once and move together, so that
/// repetition neither drags a cluster nor makes a search slower.
struct Saying {
    lines: Vec<LineId>,
    vector: Vector,
    names: Names,
    cluster: ClusterId,
    pinned: Option<Judge>,
}

#[derive(Default)]
struct Cluster {
    /// Indexes into `Clustering::sayings`, in order.
    sayings: Vec<usize>,
    /// The highest judge of any of its lines.
    pinned: Option<Judge>,
}

/// Where a saying is while its cluster is being chosen.
const NOWHERE: ClusterId = ClusterId(i64::MIN);

pub struct Clustering {
    model: ModelId,
    sayings: Vec<Saying>,
    index: Index,
    /// Several only where a person has split lines that have the same words.
    by_wording: HashMap<String, Vec<usize>>,
    by_line: HashMap<LineId, usize>,
    clusters: BTreeMap<ClusterId, Cluster>,
    last_cluster: i64,
    changes: Vec<Change>,
}

impl Clustering {
    pub fn new(model: ModelId) -> Self {
        Self {
            model,
            sayings: Vec::new(),
            index: Index::new(),
            by_wording: HashMap::new(),
            by_line: HashMap::new(),
            clusters: BTreeMap::new(),
            last_cluster: 0,
            changes: Vec::new(),
        }
    }

    /// From `lines` in the order in which they were added. `last_cluster` is the highest id that
    /// any change has named, even if that cluster has since been merged away.
    ///
    /// After a change of model, pass the same lines with new vectors: ids and rulings stay.
    pub fn restore(
        model: ModelId,
        lines: impl IntoIterator<Item = StoredLine>,
        last_cluster: Option<ClusterId>,
    ) -> Result<Self, ClusterError> {
        let mut state = Self::new(model);
        state.last_cluster = last_cluster.map_or(0, |id| id.0);
        for StoredLine { id, text, vector, cluster, pinned } in lines {
            state.check_new(id, &vector)?;
            state.last_cluster = state.last_cluster.max(cluster.0);
            let twin = state.twins(&text).find(|&twin| state.sayings[twin].cluster == cluster);
            let saying = twin.unwrap_or_else(|| state.new_saying(&text, vector));
            state.record(id, saying);
            state.sayings[saying].pinned = state.sayings[saying].pinned.max(pinned);
            state.attach(saying, cluster);
        }
        Ok(state)
    }

    /// Places a line, and looks again at its nearest neighbours in the light of it.
    pub fn add(
        &mut self,
        line: LineId,
        text: &str,
        vector: Vector,
    ) -> Result<Vec<Change>, ClusterError> {
        self.check_new(line, &vector)?;
        let twin = self.twins(text).min_by_key(|&twin| self.sayings[twin].lines.first());
        if let Some(twin) = twin {
            self.record(line, twin);
            let Saying { cluster, pinned, .. } = self.sayings[twin];
            self.changes.push(Change::Placed { line, cluster });
            self.changes.extend(pinned.map(|by| Change::Pinned { line, by }));
        } else {
            let saying = self.new_saying(text, vector);
            self.record(line, saying);
            self.place_new(saying);
        }
        Ok(self.take_changes())
    }

    /// Looks again at every line that is not pinned, as is worth doing after a change of model.
    pub fn review(&mut self) -> Vec<Change> {
        (0..self.sayings.len()).for_each(|saying| self.reconsider(saying));
        self.take_changes()
    }

    /// The highest id that has been given out.
    pub fn last_cluster(&self) -> ClusterId {
        ClusterId(self.last_cluster)
    }

    /// Gives out no id up to `taken`, so that several clusterings can share one series.
    pub fn reserve(&mut self, taken: ClusterId) {
        self.last_cluster = self.last_cluster.max(taken.0);
    }

    pub fn model(&self) -> ModelId {
        self.model
    }

    pub fn cluster_of(&self, line: LineId) -> Option<ClusterId> {
        Some(self.sayings[*self.by_line.get(&line)?].cluster)
    }

    /// That of a line with the same words, which saves embedding them again.
    pub fn vector_of(&self, text: &str) -> Option<&Vector> {
        self.twins(text).next().map(|twin| &self.sayings[twin].vector)
    }

    pub fn pinned_by(&self, line: LineId) -> Option<Judge> {
        self.sayings[*self.by_line.get(&line)?].pinned
    }

    pub fn lines_of(&self, cluster: ClusterId) -> impl Iterator<Item = LineId> {
        self.members(cluster).iter().flat_map(|&saying| self.sayings[saying].lines.iter().copied())
    }

    /// The lines of its cluster that have the same words as `line`, itself among them.
    pub(crate) fn repeats_of(&self, line: LineId) -> &[LineId] {
        self.by_line.get(&line).map_or(&[], |&saying| &self.sayings[saying].lines)
    }

    fn members(&self, cluster: ClusterId) -> &[usize] {
        self.clusters.get(&cluster).map_or(&[], |cluster| &cluster.sayings)
    }

    fn judge_of(&self, cluster: ClusterId) -> Option<Judge> {
        self.clusters.get(&cluster)?.pinned
    }

    fn check_new(&self, line: LineId, vector: &Vector) -> Result<(), ClusterError> {
        if self.by_line.contains_key(&line) {
            return Err(ClusterError::RepeatedLine(line));
        }
        self.check_model(vector)
    }

    fn check_model(&self, vector: &Vector) -> Result<(), ClusterError> {
        let (expected, found) = (self.model, vector.model());
        if expected == found { Ok(()) } else { Err(ClusterError::OtherModel { expected, found }) }
    }

    fn twins(&self, text: &str) -> impl Iterator<Item = usize> {
        self.by_wording.get(&wording(text)).into_iter().flatten().copied()
    }

    fn new_saying(&mut self, text: &str, vector: Vector) -> usize {
        let saying = self.push_saying(vector, Names::of(opening(text)));
        self.by_wording.entry(wording(text)).or_default().push(saying);
        saying
    }

    fn push_saying(&mut self, vector: Vector, names: Names) -> usize {
        self.index.push(vector.keys());
        self.sayings.push(Saying { lines: vec![], vector, names, cluster: NOWHERE, pinned: None });
        self.sayings.len() - 1
    }

    fn record(&mut self, line: LineId, saying: usize) {
        self.sayings[saying].lines.push(line);
        self.by_line.insert(line, saying);
    }

    fn new_cluster(&mut self) -> ClusterId {
        self.last_cluster += 1;
        ClusterId(self.last_cluster)
    }

    fn attach(&mut self, saying: usize, id: ClusterId) {
        let cluster = self.clusters.entry(id).or_default();
        if let Err(at) = cluster.sayings.binary_search(&saying) {
            cluster.sayings.insert(at, saying);
        }
        cluster.pinned = cluster.pinned.max(self.sayings[saying].pinned);
        self.sayings[saying].cluster = id;
    }

    fn detach(&mut self, saying: usize) {
        let id = std::mem::replace(&mut self.sayings[saying].cluster, NOWHERE);
        let Some(cluster) = self.clusters.get_mut(&id) else { return };
        if let Ok(at) = cluster.sayings.binary_search(&saying) {
            cluster.sayings.remove(at);
        }
        if cluster.sayings.is_empty() {
            self.clusters.remove(&id);
        } else if self.sayings[saying].pinned.is_some() {
            cluster.pinned = cluster.sayings.iter().filter_map(|&s| self.sayings[s].pinned).max();
        }
    }

    /// A cluster ends only by a merge, so that its id always leads somewhere.
    fn move_to(&mut self, saying: usize, cluster: ClusterId) {
        let from = self.sayings[saying].cluster;
        if from == cluster {
            return;
        }
        if self.members(from).len() == 1 {
            return self.merge(from, cluster);
        }
        self.detach(saying);
        self.attach(saying, cluster);
        let lines = &self.sayings[saying].lines;
        self.changes.extend(lines.iter().map(|&line| Change::Placed { line, cluster }));
    }

    fn merge(&mut self, from: ClusterId, into: ClusterId) {
        for saying in self.clusters.remove(&from).unwrap_or_default().sayings {
            self.attach(saying, into);
        }
        self.changes.push(Change::Merged { from, into });
    }

    fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }
}

fn wording(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c == '\u{feff}');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}
