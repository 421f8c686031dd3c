//! Insights, and the context in which they are judged.

use driveby_core::insight::{Evidence, Reaction, Signal};
use driveby_engine::commands::{
    Basis, ContextView, Explanation, InsightFigures, InsightList, InsightView, Rated,
    SignalStanding, StoppedWatching, WatchReport,
};

use super::{Page, Render, columns, count, headed, one_line};

const MOST_CITED: usize = 5;
const MOST_HEADLINES: usize = 5;

impl Render for WatchReport {
    fn render(&self) -> String {
        let mut page = Page::default();
        self.insights.iter().for_each(|insight| describe(&mut page, insight, MOST_CITED));
        let watched = &self.watched;
        let tallies = [
            (watched.noticed as usize, "noticed"),
            (watched.withdrawn as usize, "withdrawn"),
            (watched.drafted as usize, "queued to be fixed"),
            (self.held_back, "held back by the daily budget"),
            (self.unread, "left for the sceptic"),
        ];
        let tallies = tallies.iter().filter(|(number, _)| *number > 0);
        let tallies: Vec<_> = tallies.map(|(number, what)| format!("{number} {what}")).collect();
        if !tallies.is_empty() {
            page.section(format!(
                "{}. `driveby insights --all` lists what stands.",
                tallies.join(", ")
            ));
        } else if self.insights.is_empty() && self.standing > 0 {
            let standing = count(self.standing, "insight stands", "insights stand");
            page.line(format!("Nothing new. {standing}: `driveby insights`"));
        } else if self.insights.is_empty() {
            page.line("Nothing new.");
        }
        if !self.insights.is_empty() {
            page.line("Rate one with `driveby feedback ID useful|noise|later`.");
        }
        if self.is_first {
            page.line("From now on `driveby run` watches this clone; `watch --stop` ends that.");
        }
        for fault in &watched.faults {
            page.section(format!("Not done: {}\nHint: {}", one_line(&fault.message), fault.hint));
        }
        page.0
    }

    fn is_yes(&self) -> bool {
        self.watched.faults.is_empty()
    }
}

impl Render for StoppedWatching {
    fn render(&self) -> String {
        match self.was_watched {
            true => "`driveby run` no longer watches this clone; `driveby watch` starts again.\n",
            false => "This clone is not watched.\n",
        }
        .into()
    }
}

impl Render for InsightList {
    fn render(&self) -> String {
        if self.0.is_empty() {
            return "No insights. `driveby watch` looks for some, and --all lists silent ones.\n"
                .into();
        }
        let mut page = Page::default();
        self.0.iter().for_each(|insight| describe(&mut page, insight, MOST_CITED));
        page.0
    }
}

/// Their section of bare `driveby`.
pub(super) fn headlines(page: &mut Page, insights: &[InsightView]) {
    if insights.is_empty() {
        return;
    }
    page.section("Insights for you; `driveby insights` has the evidence");
    let rows = insights.iter().take(MOST_HEADLINES);
    page.indented(&columns(
        rows.map(|it| [it.id.to_string(), it.signal.to_string(), one_line(&it.message)]),
    ));
    if insights.len() > MOST_HEADLINES {
        page.line(format!("  and {} more", insights.len() - MOST_HEADLINES));
    }
}

fn describe(page: &mut Page, insight: &InsightView, most_cited: usize) {
    let InsightView { id, signal, action, evidence, .. } = insight;
    let snoozed = insight.snoozed_until.as_ref().map(|until| format!("snoozed until {until}"));
    let notes = (snoozed.or(insight.feedback.map(|it| it.name().into())).into_iter())
        .chain(insight.finding.map(|finding| format!("finding {finding}")))
        .chain(insight.withdrawn_at.as_ref().map(|_| "withdrawn".into()));
    let notes: String = notes.map(|note| format!(", {note}")).collect();
    page.section(format!("{id}  {signal} ({action}{notes})"));
    page.indented(&one_line(&insight.message));
    for piece in evidence.iter().take(most_cited) {
        let detail = match piece {
            Evidence::Line { text, branch: Some(branch), .. } => format!("(on {branch})  {text}"),
            Evidence::Line { text, .. } | Evidence::Commit { subject: text, .. } => text.clone(),
            Evidence::Ci { .. } | Evidence::Log { .. } | Evidence::Diff { .. } => String::new(),
        };
        let most = if matches!(piece, Evidence::Ci { .. }) { usize::MAX } else { 160 };
        let line: String = one_line(&format!("{piece}  {detail}")).chars().take(most).collect();
        page.line(format!("    {line}"));
    }
    if evidence.len() > most_cited {
        page.line(format!("    and {} more", evidence.len() - most_cited));
    }
    if let Some(question) = &insight.question {
        page.indented(&format!(
            "{} Answer with `driveby feedback {id} yes|no`.",
            one_line(question)
        ));
    } else if let Some(step) = &insight.next_step {
        page.indented(&format!("Next: {}", one_line(step)));
    }
}

impl Render for Explanation {
    fn render(&self) -> String {
        let (mut page, scores, conditions) = (Page::default(), self.scores, self.conditions);
        describe(&mut page, &self.insight, usize::MAX);
        for piece in self.insight.evidence.iter() {
            if let Evidence::Log { excerpt: text } | Evidence::Diff { diff: text, .. } = piece
                && *text != piece.to_string()
            {
                page.section("");
                text.lines().for_each(|line| page.line(format!("  | {line}")));
            }
        }
        let InsightView { action, reason, .. } = &self.insight;
        page.section(format!("For {} it is {action}: {reason}.", self.developer));
        if let Some(said) = &self.sceptic {
            page.line(format!("The sceptic: {}", one_line(said)));
        }
        if self.action_without_feedback != *action {
            page.line(format!("Without feedback it would be {}.", self.action_without_feedback));
        }
        let score =
            |name: &str, score: f64, note: String| [name.into(), format!("{score:.2}"), note];
        page.section("Scores");
        page.indented(&columns([
            score("relevance", scores.relevance, String::new()),
            score("severity", scores.severity, String::new()),
            score("confidence", scores.confidence, String::new()),
            score("actionability", scores.actionability, String::new()),
            score(
                "worth",
                scores.worth,
                format!("their geometric mean; discarded below {}", self.threshold),
            ),
            score("welcome", scores.welcome, format!("from a prior of {}", self.prior)),
        ]));
        page.section("A notification needs all five");
        let conditions = [
            ("grounded in evidence", conditions.grounded),
            ("costly to you within days", conditions.costly_soon),
            ("a concrete next step", conditions.has_next_step),
            ("not obvious", conditions.not_obvious),
            ("likely to be welcome", conditions.welcome),
        ];
        page.indented(&columns(
            conditions.map(|(name, holds)| [name.into(), if holds { "yes" } else { "no" }.into()]),
        ));
        page.0
    }
}

impl Render for Rated {
    fn render(&self) -> String {
        let (InsightView { id, feedback, finding, snoozed_until, .. }, mut page) =
            (&self.insight, Page::default());
        page.line(match (feedback, finding, snoozed_until) {
            (_, _, Some(until)) => format!("{id} comes back at {until}, if it still holds."),
            (Some(Reaction::Yes), Some(finding), _) => {
                format!("{id} is now a finding: `driveby show {finding}`")
            }
            (Some(Reaction::Yes), None, _) => {
                format!("{id} stays in `driveby next` until it is done.")
            }
            (Some(Reaction::Noise | Reaction::No), Some(finding), _) => {
                format!("{id} is dismissed. To stop its fix too: `driveby dismiss {finding}`")
            }
            (Some(Reaction::Noise | Reaction::No), None, _) => format!("{id} is dismissed."),
            _ => format!("{id} is marked useful."),
        });
        let SignalStanding { signal, welcome, silenced, .. } = &self.learned;
        let effect = match (silenced, signal) {
            (false, _) => "",
            (true, Signal::Advisory) => ", so new ones stay silent unless they are critical",
            (true, _) => ", so new ones stay silent",
        };
        page.line(format!(
            "For you, {signal} is now {:.0}% likely to be welcome{effect}.",
            welcome * 100.0
        ));
        page.0
    }
}

impl Render for ContextView {
    fn render(&self) -> String {
        let (mut page, file) = (Page::default(), self.file.display());
        page.line(match self.file_exists {
            true => format!("The context of {}. Edit it in {file}", self.developer),
            false => format!(
                "The context of {}. To edit it, `driveby context --init` writes {file}",
                self.developer
            ),
        });
        // Under the names that the file has for them.
        let context = serde_json::to_value(&self.context).unwrap_or_default();
        page.section(format!("aliases  {}", listed(&context["aliases"])));
        for table in ["focus", "preferences", "project"] {
            page.section(format!("[{table}]"));
            let entries = context[table].as_object().into_iter().flatten();
            page.indented(&columns(entries.map(|(key, value)| [key.clone(), listed(value)])));
        }
        page.section("Feedback");
        let rows = self.feedback.iter().map(|it| {
            let reactions =
                it.reactions.iter().map(|(kind, number)| format!("{number} {}", kind.name()));
            [
                it.signal.to_string(),
                format!("{:.2}", it.prior),
                format!("{:.2}{}", it.welcome, if it.silenced { " (silent)" } else { "" }),
                reactions.collect::<Vec<_>>().join(", "),
            ]
        });
        let head = ["signal", "prior", "welcome", "reactions"];
        page.indented(&headed(head, rows));
        page.0
    }
}

fn listed(value: &serde_json::Value) -> String {
    const MOST: usize = 8;
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Array(items) if items.is_empty() => "none".into(),
        serde_json::Value::Array(items) => {
            let more = (items.len() > MOST).then(|| format!("and {} more", items.len() - MOST));
            items.iter().take(MOST).map(listed).chain(more).collect::<Vec<_>>().join(", ")
        }
        other => other.get("rule").map_or_else(|| other.to_string(), listed),
    }
}

/// Its section of `driveby report`.
pub(super) fn figures(page: &mut Page, figures: &InsightFigures) {
    if figures.decisions == 0 {
        return;
    }
    let (quality, decisions) = (figures.quality, count(figures.decisions, "decision", "decisions"));
    page.section(match figures.basis {
        Basis::Exact => {
            format!("Insights: exact, against labels on {} of {decisions}", figures.scored)
        }
        Basis::Proxy => {
            format!("Insights: proxies, from feedback on {} of {decisions}", figures.scored)
        }
    });
    let rows = [
        ("decision quality".into(), quality.decision_quality),
        ("context grounding".into(), quality.context_grounding),
        ("learning lift".into(), quality.learning_lift),
        (format!("hit@{}", quality.k), quality.hit_at_k),
        ("false interruptions".into(), quality.false_interruption_rate),
    ];
    let figure = |it: Option<f64>| it.map_or("not applicable".into(), |it| format!("{it:.2}"));
    page.indented(&columns(rows.map(|(name, it)| [name, figure(it)])));
    let weights =
        figures.weights.iter().map(|it| format!("{} for {} {}", it.taken, it.reference, it.credit));
    page.line(format!(
        "Weights: the same action 1, {}, any other 0.",
        weights.collect::<Vec<_>>().join(", ")
    ));
}
