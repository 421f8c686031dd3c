//! All findings, and the story of each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Path;
use driveby_core::{FindingId, FixedBy, State, Verified};
use driveby_engine::commands::{FindingDetail, List, Ruling, Show, Status};
use driveby_engine::{Command, FindingView};
use serde::Deserialize;

use super::Answer;
use crate::serve::dashboard::frame::{Frame, Section, Tab};
use crate::serve::dashboard::visit::{Visit, malformed};
use crate::serve::dashboard::words;

const FINDINGS_A_PAGE: usize = 50;

#[derive(Deserialize)]
struct Filter {
    state: Option<State>,
    before: Option<FindingId>,
}

#[derive(Template)]
#[template(path = "findings.html")]
struct FindingsPage {
    frame: Frame,
    state: Option<State>,
    counts: BTreeMap<State, u32>,
    findings: Vec<FindingView>,
    has_more: bool,
}

pub(in crate::serve::dashboard) async fn findings(visit: Visit) -> Answer {
    let Filter { state, before } = visit.query()?;
    let page = visit.show(Section::Findings, move |engine, caller, frame| {
        let (states, limit) = (Vec::from_iter(state), Some(FINDINGS_A_PAGE + 1));
        let mut findings =
            List { states, before, limit, all_repos: false }.execute(engine, caller)?;
        findings.sort_by_key(|finding| Reverse(finding.id));
        let has_more = findings.len() > FINDINGS_A_PAGE;
        findings.truncate(FINDINGS_A_PAGE);
        let counts = Status.execute(engine, caller)?.counts;
        Ok(FindingsPage { frame, state, counts, findings, has_more })
    });
    page.await
}

impl FindingsPage {
    fn link(&self, state: Option<State>, before: Option<FindingId>) -> String {
        let before = before.map(|id| id.to_string());
        let fields = [("state", state.map(State::name)), ("before", before.as_deref())];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        self.frame.link_with("/findings", &Vec::from_iter(given))
    }

    fn filters(&self) -> impl Iterator<Item = Tab> {
        let each = self.counts.iter().map(|(state, count)| (Some(*state), *count));
        [(None, self.counts.values().sum())].into_iter().chain(each).map(|(state, count)| Tab {
            href: self.link(state, None),
            label: state.map_or("all", State::name).into(),
            count: Some(count),
            is_current: state == self.state,
        })
    }

    fn older(&self) -> Option<String> {
        let last = self.findings.last().filter(|_| self.has_more)?;
        Some(self.link(self.state, Some(last.id)))
    }
}

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage {
    frame: Frame,
    detail: FindingDetail,
}

pub(in crate::serve::dashboard) async fn finding(visit: Visit, Path(id): Path<String>) -> Answer {
    let id = id.parse().map_err(malformed)?;
    let page = visit.show(Section::Findings, move |engine, caller, frame| {
        Ok(FindingPage { frame, detail: Show { id }.execute(engine, caller)? })
    });
    page.await
}
