//! What the two config files ask to have patrolled.

use std::path::Path;

use driveby_core::{Builtin, Digest};
use driveby_watch::patrols::Seen;

use super::{Round, Standing};
use crate::Result;
use crate::config::{Pace, Patrol, ReportCommand, ReportFiles};

/// A patrol, or one of its linters or test suites. Each runs, fails and withdraws on its own.
pub(super) struct Beat<'a> {
    pub patrol: Patrol,
    pub name: String,
    pub pace: Pace,
    /// When these change, it is due.
    pub settings: Digest,
    input: Option<Input<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Command(&'a ReportCommand),
    Files(&'a ReportFiles),
}

impl<'a> Round<'a> {
    pub(super) fn beats(&self) -> Result<Vec<Beat<'a>>> {
        let (ours, theirs) = (&self.engine.config()?.patrols, &self.scene.project.config.patrols);
        let mut beats = Vec::new();
        for patrol in Patrol::ALL {
            let pace = ours.pace(patrol, theirs);
            let mut add = |detail: String, settings: String, input| {
                let (name, settings) =
                    (format!("{} patrol{detail}", patrol.name()), Digest::of(settings.as_bytes()));
                if pace.is_enabled && beats.iter().all(|it: &Beat<'_>| it.name != name) {
                    beats.push(Beat { patrol, name, pace, settings, input });
                }
            };
            let (commands, files) = match patrol {
                Patrol::Lint => (&theirs.lint.commands, &ours.lint.reports),
                Patrol::FlakyTests => (&theirs.flaky_tests.commands, &ours.flaky_tests.reports),
                Patrol::Advisories
                    if ours.advisories.directory.is_none() && !ours.advisories.api =>
                {
                    continue;
                }
                _ => {
                    let settings = match patrol {
                        Patrol::Advisories => format!("{:?}", ours.advisories),
                        Patrol::Freshness => format!("{:?}", ours.freshness.registries),
                        _ => String::new(),
                    };
                    add(String::new(), settings, None);
                    continue;
                }
            };
            for (name, command @ ReportCommand { run, reports, check, .. }) in commands {
                let settings = format!("{:?}", (run, reports.patterns(), check));
                add(format!(" `{name}`"), settings, Some(Input::Command(command)));
            }
            for files in
                files.iter().filter(|it| it.repo.as_deref().is_none_or(|it| self.is_called(it)))
            {
                let settings = format!("{:?}", files.check);
                add(format!(" of {}", files.path.display()), settings, Some(Input::Files(files)));
            }
        }
        Ok(beats)
    }

    fn is_called(&self, name: &str) -> bool {
        let (name, identity) = (name.trim(), &self.repo.identity);
        let dir = self.operators_path(&crate::config::with_home_expanded(Path::new(name)));
        let is_in_it = |clone: &Path| {
            dir.canonicalize().is_ok_and(|it| clone == it || clone == it.join(".git"))
        };
        identity.eq_ignore_ascii_case(name)
            || driveby_git::normalise_remote(name, &dir) == *identity
            || self.repo.clones.iter().any(|clone| is_in_it(clone))
    }

    pub(super) fn walk(&self, beat: &Beat<'a>, standing: &Standing) -> Result<Seen> {
        match (beat.patrol, beat.input) {
            (Patrol::Advisories, _) => self.advisories(),
            (Patrol::Guard, _) => self.with_notes(beat, |rota| self.guard(beat.pace.cap, rota)),
            (Patrol::Typos, _) => self.defects(Builtin::Typo),
            (Patrol::DeadLinks, _) => self.defects(Builtin::DeadLink),
            (Patrol::Branches, _) => self.idle_branches(),
            (Patrol::Freshness, _) => self.freshness(beat),
            (Patrol::ExternalLinks, _) => self.external_links(beat),
            (Patrol::Lint, Some(input)) => self.lint(beat, input),
            (Patrol::FlakyTests, Some(input)) => self.flaky_tests(input, standing),
            (Patrol::Lint | Patrol::FlakyTests, None) => {
                unreachable!("each of their beats has one")
            }
        }
    }
}
