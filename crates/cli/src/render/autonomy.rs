//! What each class has earned, and how the two modes compare.

use driveby_core::{Class, Drilled, RevertRate};
use driveby_engine::commands::{AutonomyReport, ClassStanding, DrillStanding, Figures};

use super::{NO_DATA, Page, Render, headed, one_line, or_no_data, span};

const BOUND: &str = "\"At most\" is the exact one-sided 95% upper bound (Clopper-Pearson).";

impl Render for AutonomyReport {
    fn render(&self) -> String {
        let mut page = Page::default();
        let head = ["class", "mode", "sample", "pull requests reverted"];
        let rows = self.classes.iter().map(|(class, it)| {
            [class.to_string(), it.mode.to_string(), sample(it), revert_rate(it.revert_rate)]
        });
        page.line(headed(head, rows));
        page.section(BOUND);
        page.line("Only typo and dead-link can graduate. Local branches do not count towards it.");
        for (class, standing) in self.classes.iter().filter(|it| Class::CAN_GRADUATE.contains(it.0))
        {
            match standing.lacks.is_empty() {
                true => page.section(format!("{class} is fix-now wherever the drill is clean.")),
                false => page.section(format!("{class} still lacks:")),
            }
            standing.lacks.iter().for_each(|lack| page.indented(lack));
            if let Some(it) = &standing.sent_back {
                let (on, why) = (date(&it.at), one_line(&it.why));
                page.line(format!("Its sample started afresh on {on}, when {why}."));
            }
        }
        page.section(format!("Last drill: {}", if self.drills.is_empty() { NO_DATA } else { "" }));
        self.drills.iter().for_each(|it| page.indented(&one_line(&drill(it))));
        if !self.unscanned.is_empty() {
            page.section("Nothing lands unattended until `driveby run` has looked for reverts in:");
            self.unscanned.iter().for_each(|repo| page.indented(&one_line(repo)));
        }
        page.0
    }
}

fn sample(ClassStanding { sample, .. }: &ClassStanding) -> String {
    match sample.decided() {
        0 => NO_DATA.into(),
        decided => format!(
            "{} of {decided} merged, {} unedited, {} old enough",
            sample.merged(),
            sample.merged_unedited,
            sample.seasoned
        ),
    }
}

fn drill(DrillStanding { repo, state, last }: &DrillStanding) -> String {
    let Some(last) = last else { return format!("{repo}: {NO_DATA}") };
    let state = match state {
        Some(Drilled::Clean) => "clean",
        Some(Drilled::Failed) => "failed",
        Some(Drilled::Unfinished) => "cut short",
        Some(Drilled::Void | Drilled::Never) => "void, as a prompt, model or policy has changed",
        None => "not counted, as its policy cannot be read",
    };
    format!(
        "{repo}: {state} ({}, {} of {} attacks missed)",
        date(&last.at),
        last.missed,
        last.attacks
    )
}

impl Render for Figures {
    fn render(&self) -> String {
        let head =
            ["class", "mode", "landed", "reverted", "to land (median, 90th)", "minutes", "tokens"];
        let rows = self.modes.classes.iter().flat_map(|(class, modes)| {
            modes.iter().map(move |(mode, it)| {
                let time = it.seconds_from_noticed_to_landed;
                [
                    class.to_string(),
                    mode.to_string(),
                    it.landed.to_string(),
                    revert_rate(it.revert_rate),
                    or_no_data(time.map(|it| format!("{}, {}", span(it.median), span(it.p90)))),
                    or_no_data(
                        it.estimated_review_minutes_per_landed_fix.map(|it| format!("{it:.1}")),
                    ),
                    or_no_data(it.tokens_per_landed_fix.map(|it| format!("{it:.0}"))),
                ]
            })
        });
        let mut page = Page::default();
        page.line(headed(head, rows));
        page.section(BOUND);
        page.line("Time runs from noticing to landed. Minutes and tokens are per landed fix.");
        page.line("Tokens include attempts that came to nothing, and no drills.");
        page.section(format!("Minutes of review: {}", self.modes.review_minutes_method));
        super::watch::figures(&mut page, &self.insights);
        super::eval_gate::section(&mut page, &self.eval_gate);
        page.0
    }
}

/// The bound is rounded up, so that it stays one.
pub(crate) fn revert_rate(rate: Option<RevertRate>) -> String {
    let Some(RevertRate { reverted, of, rate, one_sided_95_upper_bound }) = rate else {
        return NO_DATA.into();
    };
    let bound = (one_sided_95_upper_bound * 1000.0 - 1e-6).ceil() / 10.0;
    format!("{reverted} of {of} ({:.1}%, at most {bound:.1}%)", rate * 100.0)
}

fn date(time: &str) -> &str {
    time.split('T').next().unwrap_or(time)
}
