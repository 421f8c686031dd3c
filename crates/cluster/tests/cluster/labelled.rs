//! Labelled lines and the scores of a clustering of them. Shared with the `evaluate` example.

use std::collections::{BTreeMap, BTreeSet};

use driveby_cluster::{ClusterError, ClusterId, Clustering, LineId, ModelId, Planner, Vector};
use driveby_core::Actor;

pub(crate) fn agent(number: usize) -> Actor {
    Actor::new("agent", "host", Some(&number.to_string()))
}

#[derive(Clone)]
pub(crate) struct Line {
    pub text: String,
    pub label: String,
    pub vector: Vector,
}

/// The text and the label of each JSON line.
pub(crate) fn parse(jsonl: &str) -> serde_json::Result<(Vec<String>, Vec<String>)> {
    #[derive(serde::Deserialize)]
    struct Row {
        text: String,
        label: serde_json::Value,
    }
    let rows = serde_json::Deserializer::from_str(jsonl).into_iter::<Row>();
    rows.map(|row| row.map(|row| (row.text, row.label.to_string()))).collect()
}

pub(crate) fn zip(texts: Vec<String>, labels: Vec<String>, vectors: Vec<Vector>) -> Vec<Line> {
    let lines = texts.into_iter().zip(labels).zip(vectors);
    lines.map(|((text, label), vector)| Line { text, label, vector }).collect()
}

pub(crate) fn cluster(model: ModelId, lines: &[Line]) -> Result<Clustering, ClusterError> {
    let mut clustering = Clustering::new(model);
    for (id, line) in (0..).map(LineId).zip(lines) {
        clustering.add(id, &line.text, line.vector.clone())?;
    }
    Ok(clustering)
}

pub(crate) fn b_cubed_f1(lines: &[Line], cluster_of: impl Fn(LineId) -> Option<ClusterId>) -> f64 {
    let clusters: Vec<_> = (0..lines.len() as i64).map(|id| cluster_of(LineId(id))).collect();
    let labels = || lines.iter().map(|line| &line.label);
    let (by_label, by_cluster) = (tally(labels()), tally(&clusters));
    let (mut precision, mut recall) = (0.0, 0.0);
    for ((label, cluster), both) in tally(labels().zip(&clusters)) {
        precision += (both * both) as f64 / by_cluster[cluster] as f64;
        recall += (both * both) as f64 / by_label[label] as f64;
    }
    2.0 * precision * recall / (precision + recall) / lines.len() as f64
}

pub(crate) struct Promoted {
    pub calls: usize,
    pub precision: f64,
    pub recall: f64,
    /// Promotions of a cause that has been promoted before, and is still a cluster apart.
    pub duplicates: usize,
}

/// Runs the planner with a distiller that answers from the labels; every line has its own agent.
/// A promoted cluster is judged as it stands at the end, with all that it has absorbed since: it is
/// right if four fifths of it have one label. Recall is over the labels of three lines or more.
pub(crate) fn promote(model: ModelId, lines: &[Line]) -> Result<Promoted, ClusterError> {
    let label = |id: LineId| &lines[id.0 as usize].label;
    let (mut clustering, mut planner) = (Clustering::new(model), Planner::default());
    let (mut calls, mut cited) = (0, Vec::new());
    for (id, line) in (0..).map(LineId).zip(lines) {
        clustering.add(id, &line.text, line.vector.clone())?;
        planner.heard(id, agent(id.0 as usize));
        let Some(question) = planner.question(&clustering, id) else { continue };
        calls += 1;
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        question.lines.iter().for_each(|&id| groups.entry(label(id)).or_default().push(id));
        let groups: Vec<_> = groups.into_values().collect();
        let outcome = planner.answer(&mut clustering, &question, &groups)?;
        cited.extend(outcome.promotions.iter().map(|promotion| promotion.evidence[0]));
    }
    let promoted: BTreeSet<_> = cited.iter().filter_map(|&id| clustering.cluster_of(id)).collect();
    let right: Vec<_> = (promoted.iter())
        .filter_map(|&cluster| {
            let size = clustering.lines_of(cluster).count();
            let mut labels = tally(clustering.lines_of(cluster).map(label)).into_iter();
            labels.find(|(_, count)| 5 * count >= 4 * size).map(|(label, _)| label)
        })
        .collect();
    let found = tally(&right).len();
    let recurring =
        tally(lines.iter().map(|line| &line.label)).values().filter(|&&n| n >= 3).count();
    Ok(Promoted {
        calls,
        precision: right.len() as f64 / promoted.len().max(1) as f64,
        recall: found as f64 / recurring.max(1) as f64,
        duplicates: right.len() - found,
    })
}

fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
