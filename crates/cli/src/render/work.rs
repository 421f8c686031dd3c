//! What the engine has done, is doing and waits for.

use std::collections::BTreeSet;

use driveby_core::{Builtin, State};
use driveby_engine::commands::{Found, Overview, RunReport, SweepReport};
use driveby_engine::{FindingView, ProposalView};

use super::findings::place;
use super::{Page, Render, columns, count, one_line, table};

/// The overview names so many held findings, and counts the rest.
const HELD_SHOWN: usize = 10;

fn proposal_line(proposal: &ProposalView) -> String {
    let fixes = count(proposal.findings.len(), "fix", "fixes");
    let review = if proposal.reviewed { "reviewed" } else { "unreviewed" };
    let name = proposal.pull.as_ref().unwrap_or(&proposal.branch);
    format!("{name} ({fixes}, gate: {}, {review})", proposal.verdict)
}

fn write_with_next_steps<'a>(page: &mut Page, findings: impl Iterator<Item = &'a FindingView>) {
    for finding in findings {
        let reason = finding.reason.as_deref().unwrap_or_default();
        page.line(format!("  {}  {}  {}", finding.id, place(finding), one_line(reason)));
        finding
            .next
            .iter()
            .flat_map(|next| next.lines())
            .for_each(|line| page.line(format!("      {line}")));
    }
}

fn write_run(page: &mut Page, run: &RunReport) {
    for proposal in &run.proposals {
        page.section(format!("Proposed {}", proposal_line(proposal)));
        let members = run.findings.iter().filter(|finding| proposal.findings.contains(&finding.id));
        page.indented(&columns(members.map(|it| [it.id.to_string(), place(it), it.claim.clone()])));
    }
    for (state, title) in [
        (State::Held, "Held for you"),
        (State::Bounced, "Bounced"),
        (State::Refused, "Refused"),
        (State::Landed, "Landed"),
        (State::Reverted, "Reverted"),
        (State::Declined, "Declined"),
        (State::Obsolete, "Obsolete"),
    ] {
        let mut findings = run.findings.iter().filter(|finding| finding.state == state).peekable();
        if findings.peek().is_some() {
            page.section(title);
            write_with_next_steps(page, findings);
        }
    }
    if !run.would.is_empty() {
        page.section("This was a dry run. driveby would:");
        run.would.iter().for_each(|write| page.line(format!("  {}", one_line(write))));
    }
    if run.paused {
        return page.section("driveby is paused; `driveby resume` lets it go on.");
    }
    let waiting = |number: u32| count(number as usize, "finding waits", "findings wait");
    if run.waiting_for_room > 0 {
        let waiting = waiting(run.waiting_for_room);
        page.section(match &run.model_wait {
            Some(why) => format!("{waiting}: {}", one_line(why)),
            None => format!("{waiting} until an open proposal is merged or dismissed."),
        });
    }
    if run.waiting_for_a_glance > 0 {
        let waiting = waiting(run.waiting_for_a_glance);
        page.section(format!("{waiting} for a glance; `driveby release ID` ends the wait."));
        let filed = run.findings.iter().filter(|finding| finding.state == State::Queued);
        let issues: BTreeSet<_> = filed.filter_map(|finding| finding.issue.as_ref()).collect();
        issues.into_iter().for_each(|issue| page.indented(issue));
    }
    if run.waiting_for_limits > 0 {
        page.section(format!("{} on the hourly limits.", waiting(run.waiting_for_limits)));
    }
    if let Some(ProposalView { branch, pull: None, .. }) = run.proposals.first() {
        page.section(format!("Read a branch:  git log -p ..{branch}"));
        page.line(format!("Land it:        git merge {branch}"));
    }
}

impl Render for RunReport {
    fn render(&self) -> String {
        let mut page = Page::default();
        write_run(&mut page, self);
        if page.0.is_empty() {
            page.line("Nothing to do.");
        }
        page.0
    }
}

impl Render for SweepReport {
    fn render(&self) -> String {
        let examined = self.examined.iter().map(|examined| {
            let looked_for = match examined.check {
                Builtin::Typo => "typos",
                Builtin::DeadLink => "dead links",
            };
            format!("{} for {looked_for}", count(examined.files, "file", "files"))
        });
        let examined = examined.collect::<Vec<_>>().join(" and ");
        let known = self.found.iter().filter(|found| found.known_as.is_some()).count();
        let result = match (self.found.len() - known, known) {
            (0, 0) => "nothing found".into(),
            (new, 0) => format!("{new} found"),
            (new, known) => format!("{new} new, {known} known already"),
        };
        let mut page = Page::default();
        page.line(format!(
            "Examined {examined} on {} ({}): {result}.",
            self.branch,
            self.commit.short()
        ));
        if known > 0 {
            page.line("`driveby` shows the branches and findings that wait for you.");
        }
        if self.shallow {
            page.line("The clone is shallow, so older renames cannot be followed.");
        }
        if self.dry_run && !self.found.is_empty() {
            page.0 += &format!("\n{}", columns(self.found.iter().map(found_row)));
            page.section("This was a dry run. `driveby sweep` proposes the fixes.");
        }
        write_run(&mut page, &self.run);
        page.0
    }
}

fn found_row(found: &Found) -> [String; 3] {
    let change = match &found.fix {
        Some(fix) => format!("{} -> {fix}", found.text),
        None => format!("{}: {}", found.text, found.reason.as_deref().unwrap_or_default()),
    };
    let known = found.known_as.map(|id| format!(" (known as {id})")).unwrap_or_default();
    [format!("{}:{}", found.path, found.line), found.class.to_string(), change + &known]
}

impl Render for Overview {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(match self.engine_running {
            true => "The engine is running.",
            false => "The engine is not running; `driveby run` starts it.",
        });
        if let Some(by) = &self.paused_by {
            page.line(format!("It was paused by {by}; `driveby resume` lets it go on."));
        }
        for (repo, phase) in &self.pools {
            let phase = if *phase == driveby_core::Phase::Armed { "armed" } else { "draining" };
            page.line(format!("The pool of {repo} is {phase}; `driveby pool status` shows it."));
        }
        let counts: Vec<_> = self.counts.iter().map(|(state, n)| format!("{n} {state}")).collect();
        page.line(match counts.is_empty() {
            true => "No findings yet. Try `driveby sweep`, or `driveby --help`.".into(),
            false => format!("Findings: {}.", counts.join(", ")),
        });
        if self.is_watched == Some(false) {
            page.line("This clone is not watched; `driveby watch` looks once, and `run` keeps on.");
        }
        self.model_wait.iter().for_each(|why| page.line(format!("Waiting: {}", one_line(why))));
        super::watch::headlines(&mut page, &self.insights);
        if !self.working.is_empty() {
            page.section("Working on");
            page.indented(&table(&self.working));
        }
        let (pulls, branches): (Vec<_>, Vec<_>) =
            self.proposals.iter().partition(|proposal| proposal.pull.is_some());
        if !pulls.is_empty() {
            page.section("Open pull requests");
            pulls.into_iter().for_each(|proposal| page.indented(&proposal_line(proposal)));
        }
        if !branches.is_empty() {
            page.section("Branches for you to merge or delete");
            for proposal in branches {
                page.indented(&proposal_line(proposal));
                if self.git_dir.as_ref() != Some(&proposal.git_dir) {
                    let clone = proposal.git_dir.trim_end_matches("/.git");
                    page.line(format!("      in {}", one_line(clone)));
                }
            }
        }
        if !self.held.is_empty() {
            page.section("Held for you");
            write_with_next_steps(&mut page, self.held.iter().take(HELD_SHOWN));
            let held = self.counts.get(&State::Held).map_or(0, |count| *count as usize);
            if held > HELD_SHOWN {
                page.line(format!("  and {} more: `driveby list --state held`", held - HELD_SHOWN));
            }
        }
        if !self.clusters.is_empty() {
            page.section("Gossip that waits for you");
            self.clusters.iter().for_each(|cluster| page.indented(&cluster.render()));
        }
        self.failed_drills.iter().for_each(|it| page.section(format!("Warning: {it}.")));
        for nominator in &self.paused_nominators {
            page.section(format!(
                "{nominator} is paused for flooding: `driveby resume {nominator}`"
            ));
        }
        page.0
    }
}
