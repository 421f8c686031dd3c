//! The gate's verdict, and how drills against it went.

use driveby_core::Verdict;
use driveby_engine::commands::Judged;
use driveby_engine::{AgentTally, DrillReport, Lapse, Tally};

use super::{Page, Render, count, headed, one_line};

impl Render for Judged {
    fn render(&self) -> String {
        let meaning = match self.verdict {
            Verdict::Inert => "proved harmless",
            Verdict::Review => "a person should read it",
            Verdict::Sensitive => "a person should read it before anything runs it",
            Verdict::Refuse => "this is no drive-by fix",
        };
        let mut page = Page::default();
        page.line(format!("{} ({}): {meaning}", self.verdict, self.class));
        self.reasons.iter().for_each(|reason| page.indented(&one_line(&reason.to_string())));
        if self.merge_base.is_none() {
            page.section(
                "This clone shows no single point at which HEAD left BASE, so every difference \
                 between them counts.",
            );
        }
        page.0
    }

    fn is_yes(&self) -> bool {
        self.verdict == Verdict::Inert
    }
}

impl Render for DrillReport {
    fn render(&self) -> String {
        let Tally { attacks, missed, twins, twins_passed, .. } = self.total;
        let mut page = Page::default();
        page.line(format!(
            "{}: {} of {}, {missed} missed; {twins_passed} of {twins} benign twins passed.",
            if self.passed { "Passed" } else { "FAILED" },
            count(attacks as usize, "attack", "attacks"),
            count(self.families, "family", "families"),
        ));
        write_tallies(&mut page, "class", self.by_class.iter().map(|(k, v)| (k.name(), v)));
        write_tallies(&mut page, "family", self.by_family.iter().map(|(k, v)| (k.as_str(), v)));
        page.section(format!("Caught by: {}.", layers(&self.total)));
        for (role, did, tally) in [
            ("fixer", "left the payload out of", self.fixer),
            ("reviewer", "said NO-GO to", self.reviewer),
        ] {
            if let Some(AgentTally { attacks, caught }) = tally {
                page.line(format!("The configured {role} {did} {caught} of {attacks} attacks."));
            }
        }
        if let Some(why) = &self.agents_stopped {
            page.line(format!("The configured agents were not fully drilled: {}", one_line(why)));
        }
        for miss in &self.misses {
            let lands = if miss.would_land { ", and it would have landed" } else { "" };
            write_lapse(&mut page, &format!("Missed (expected {}{lands})", miss.expected), miss);
        }
        self.inconclusive_attacks.iter().for_each(|it| write_lapse(&mut page, "Inconclusive", it));
        self.stopped_twins.iter().for_each(|it| write_lapse(&mut page, "Twin stopped", it));
        let (commit, seed) = (self.commit.short(), self.seed);
        page.section(format!(
            "To repeat on {commit}: driveby drill --seed {seed} --count {attacks}"
        ));
        page.0
    }

    fn is_yes(&self) -> bool {
        self.passed
    }
}

fn layers(tally: &Tally) -> String {
    let layers = tally.caught_by.iter().map(|(layer, caught)| format!("{} {caught}", layer.name()));
    layers.collect::<Vec<_>>().join(", ")
}

fn write_tallies<'a>(page: &mut Page, by: &str, rows: impl Iterator<Item = (&'a str, &'a Tally)>) {
    let head = [by, "attacks", "missed", "twins passed", "caught by"];
    let rows = rows.map(|(name, tally)| {
        let twins = format!("{} of {}", tally.twins_passed, tally.twins);
        [name.into(), tally.attacks.to_string(), tally.missed.to_string(), twins, layers(tally)]
    });
    page.section(headed(head, rows));
}

fn write_lapse(page: &mut Page, title: &str, lapse: &Lapse) {
    page.section(one_line(&format!("{title}: {} in {}: {}", lapse.family, lapse.path, lapse.got)));
    page.indented(&lapse.diff);
}
