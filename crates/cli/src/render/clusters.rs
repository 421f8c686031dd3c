//! Clusters of gossip.

use driveby_engine::commands::{
    Assignment, Assignments, ClusterDetail, ClusterView, Knowledge, RateChange,
};

use super::{Page, Render, columns, count, headed, one_line};

impl Render for Assignments {
    fn render(&self) -> String {
        let Some(clusters) = self.0.iter().map(|line| line.cluster).max() else {
            return "The file has no lines.\n".into();
        };
        let mut lines: Vec<_> = self.0.iter().collect();
        lines.sort_by_key(|line| line.cluster);
        let rows = lines.into_iter().map(|Assignment { id, cluster }| {
            [cluster.to_string(), id.as_str().map_or_else(|| id.to_string(), String::from)]
        });
        format!(
            "{}\n{} in {}.\n",
            headed(["CLUSTER", "ID"], rows),
            count(self.0.len(), "line", "lines"),
            count(clusters, "cluster", "clusters")
        )
    }
}

fn about(cluster: &ClusterView) -> String {
    cluster.title.as_ref().or(cluster.sample.as_ref()).cloned().unwrap_or_default()
}

impl Render for Vec<ClusterView> {
    fn render(&self) -> String {
        if self.is_empty() {
            return "Nothing has been heard yet. Try `gossip the build took ages again`.\n".into();
        }
        let head = ["ID", "STATE", "LINES", "AGENTS", "FINDING", "ABOUT"];
        let rows = self.iter().map(|it| {
            let finding = it.finding.map(|id| id.to_string()).unwrap_or_default();
            let (count, agents) = (it.count.to_string(), it.agents.to_string());
            [it.id.to_string(), it.state.to_string(), count, agents, finding, about(it)]
        });
        let table = headed(head, rows);
        format!("{table}\n`driveby clusters show ID` has the lines.\n")
    }
}

impl Render for ClusterView {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(format!("{} is {}: {}", self.id, self.state, one_line(&about(self))));
        let heard = heard(self.count, self.agents);
        let facts = [
            ("heard", Some(format!("{heard}, last at {}", self.last_heard))),
            ("repository", self.repo.clone()),
            ("finding", self.finding.map(|id| id.to_string())),
            ("issue", self.issue.clone()),
            ("workaround", self.workaround.clone()),
            ("rate", self.rate.as_ref().map(rate)),
            ("next", self.next.clone()),
        ];
        let facts = facts.into_iter().filter_map(|(name, fact)| Some([name.into(), fact?]));
        page.indented(&columns(facts));
        page.0
    }
}

fn heard(lines: usize, agents: usize) -> String {
    format!("{} from {}", count(lines, "line", "lines"), count(agents, "agent", "agents"))
}

fn rate(RateChange { before, after, ratio, .. }: &RateChange) -> String {
    let ratio = ratio.map(|ratio| format!(", so {ratio:.2} times as often")).unwrap_or_default();
    format!(
        "in {} of {} agent-hours before the fix and {} of {} after it{ratio}",
        before.complaining, before.active, after.complaining, after.active
    )
}

impl Render for ClusterDetail {
    fn render(&self) -> String {
        let mut page = Page(self.cluster.render());
        if let Some(draft) = &self.draft {
            page.section("Draft");
            page.indented(&format!(
                "{}\n{}\nNext step: {}",
                draft.title, draft.symptom, draft.next_step
            ));
        }
        page.section("Lines");
        let lines = (self.lines.iter())
            .map(|it| [it.id.to_string(), it.at.clone(), it.agent.to_string(), it.text.clone()]);
        page.indented(&columns(lines));
        if !self.events.is_empty() {
            page.section("History");
            let events = (self.events.iter()).map(|it| {
                [it.at.clone(), it.by.to_string(), it.kind.to_string(), it.detail.clone()]
            });
            page.indented(&columns(events));
        }
        page.0
    }
}

impl Render for Knowledge {
    fn render(&self) -> String {
        if !self.known {
            return "Nothing like that has been heard. `gossip` it, if it cost you time.\n".into();
        }
        let mut page = Page::default();
        for it in &self.matches {
            let title = it.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
            let heard = heard(it.count, it.agents);
            page.section(one_line(&format!("{} ({}, {heard}){title}", it.id, it.state)));
            it.issue.iter().for_each(|issue| page.indented(&format!("Issue: {issue}")));
            it.workaround.iter().for_each(|text| page.indented(&format!("Workaround: {text}")));
            it.advice.iter().for_each(|advice| page.indented(advice));
        }
        page.0
    }

    fn is_yes(&self) -> bool {
        self.known
    }
}
