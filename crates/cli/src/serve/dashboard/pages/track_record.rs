//! What driveby has earned, and what it has cost.

use askama::Template;
use driveby_core::Class;
use driveby_engine::Command;
use driveby_engine::commands::boards::{RepoSpend, ShowSpend, Spend};
use driveby_engine::commands::{Autonomy, AutonomyReport, ClassStanding};

use super::Answer;
use crate::render::revert_rate;
use crate::serve::dashboard::chart::Chart;
use crate::serve::dashboard::frame::{Frame, Section};
use crate::serve::dashboard::visit::Visit;
use crate::serve::dashboard::words;

const MOST_DRILLS: usize = 12;

#[derive(Template)]
#[template(path = "autonomy.html")]
struct AutonomyPage {
    frame: Frame,
    report: AutonomyReport,
}

pub(in crate::serve::dashboard) async fn autonomy(visit: Visit) -> Answer {
    let page = visit.show(Section::Autonomy, |engine, caller, frame| {
        let report = Autonomy::of_the_last_drilled(MOST_DRILLS, engine, caller)?;
        Ok(AutonomyPage { frame, report })
    });
    page.await
}

impl AutonomyPage {
    fn classes(&self, can_graduate: bool) -> impl Iterator<Item = (&Class, &ClassStanding)> {
        let classes = self.report.classes.iter();
        classes.filter(move |(class, _)| Class::CAN_GRADUATE.contains(class) == can_graduate)
    }

    fn reverts(standing: &ClassStanding) -> String {
        revert_rate(standing.revert_rate)
    }
}

#[derive(Template)]
#[template(path = "spend.html")]
struct SpendPage {
    frame: Frame,
    spend: Spend,
}

pub(in crate::serve::dashboard) async fn spend(visit: Visit) -> Answer {
    let page = visit.show(Section::Spend, |engine, caller, frame| {
        Ok(SpendPage { frame, spend: ShowSpend.execute(engine, caller)? })
    });
    page.await
}

impl SpendPage {
    /// The past 24 hours and two weeks of work that belongs to no repository, if there was any.
    fn elsewhere(&self) -> Option<(u64, u64)> {
        let (all, repos) = (self.spend.in_all.as_ref()?, &self.spend.repos);
        let rest = |of: fn(&RepoSpend) -> u64| of(all).saturating_sub(repos.iter().map(of).sum());
        Some((rest(|it| it.last_day), rest(|it| it.two_weeks))).filter(|rest| rest.1 > 0)
    }

    fn is_nothing(&self) -> bool {
        self.spend.days.iter().all(|day| day.tokens == 0)
    }
}
