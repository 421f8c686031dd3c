//! What the watch has noticed, and for whom.

use askama::Template;
use driveby_core::insight::{Developer, Evidence, Reaction};
use driveby_engine::Command;
use driveby_engine::commands::InsightView;
use driveby_engine::commands::boards::{InsightBoard, ShowInsights};
use serde::Deserialize;

use super::Answer;
use crate::serve::dashboard::frame::{Frame, Section};
use crate::serve::dashboard::visit::Visit;
use crate::serve::dashboard::words;

#[derive(Deserialize)]
struct Filter {
    #[serde(default)]
    developer: String,
    #[serde(default)]
    all: bool,
}

#[derive(Template)]
#[template(path = "insights.html")]
struct InsightsPage {
    frame: Frame,
    shown: ShowInsights,
    board: InsightBoard,
}

pub(in crate::serve::dashboard) async fn insights(visit: Visit) -> Answer {
    let Filter { developer, all } = visit.query()?;
    let developer = (!developer.is_empty()).then(|| developer.as_str().into());
    let page = visit.show(Section::Insights, move |engine, caller, frame| {
        let shown = ShowInsights { developer, all };
        Ok(InsightsPage { frame, board: shown.clone().execute(engine, caller)?, shown })
    });
    page.await
}

impl InsightsPage {
    fn is_chosen(&self, developer: &Developer) -> bool {
        self.shown.developer.as_ref() == Some(developer)
    }

    /// Each with whether it is the one that was given.
    fn verdicts(insight: &InsightView) -> Vec<(Reaction, bool)> {
        let answers = insight.question.iter().flat_map(|_| [Reaction::Yes, Reaction::No]);
        let verdicts = answers.chain([Reaction::Useful, Reaction::Noise, Reaction::Later]);
        verdicts.map(|verdict| (verdict, insight.feedback == Some(verdict))).collect()
    }
}
