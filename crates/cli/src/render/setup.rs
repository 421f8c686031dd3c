//! `checks` and `doctor`.

use driveby_engine::TrialResult;
use driveby_engine::commands::{CheckKind, CheckList, Diagnosis, Health, Trials};

use super::{Page, Render, columns};

impl Render for CheckList {
    fn render(&self) -> String {
        let mut page = Page(columns(self.checks.iter().map(|check| {
            let how = match (&check.run, &check.fix) {
                (Some(run), Some(fix)) => format!("run: {run}  fix: {fix}"),
                (Some(run), None) => format!("run: {run}"),
                (None, _) => "built in".into(),
            };
            [check.name.clone(), check.class.to_string(), how]
        })));
        for (name, command) in [("setup", &self.setup), ("verify", &self.verify)] {
            command.iter().for_each(|command| page.section(format!("{name}: {command}")));
        }
        let has_named = self.checks.iter().any(|check| check.kind == CheckKind::Named);
        if self.proposed_setup.is_some() || !has_named {
            page.section("To run your own checks, put this in .driveby.toml and test it with `driveby checks --try`:");
            page.line("");
            self.proposed_setup.iter().for_each(|setup| page.line(format!("  setup = {setup:?}")));
            if !has_named {
                page.indented("[checks.unit]\nrun = \"YOUR TEST COMMAND\"");
            }
        }
        page.0
    }
}

impl Render for Trials {
    fn render(&self) -> String {
        let mut page = Page::default();
        for trial in &self.trials {
            let result = match trial.result {
                TrialResult::Passed => "passed",
                TrialResult::Failed => "failed",
                TrialResult::CannotRun => "cannot run",
            };
            let reason = trial.reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
            page.line(format!("{} {result}{reason}", trial.name));
            page.indented(&trial.output);
            trial.advice.iter().for_each(|advice| page.line(format!("Next: {advice}")));
        }
        page.0
    }

    fn is_yes(&self) -> bool {
        self.passed
    }
}

impl Render for Diagnosis {
    fn render(&self) -> String {
        let mut page = Page::default();
        for check in &self.checks {
            let status = match check.status {
                Health::Ok => "ok",
                Health::Warning => "warning",
                Health::Error => "error",
            };
            page.line(format!("{status:<9}{:<15}{}", check.name, check.detail));
            for line in check.remedy.iter().flat_map(|remedy| remedy.lines()) {
                page.line(format!("{:24}{line}", ""));
            }
        }
        page.0
    }

    fn is_yes(&self) -> bool {
        self.ok
    }
}
