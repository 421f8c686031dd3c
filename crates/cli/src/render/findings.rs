//! Findings, one at a time and in lists.

use driveby_core::{AgentRun, CheckRun, FixedBy, Proof, Source, Verified};
use driveby_engine::FindingView;
use driveby_engine::commands::{FindingDetail, Nominated};

use super::{Page, Render, columns, one_line};

pub(super) fn place(finding: &FindingView) -> String {
    match (&finding.path, finding.line) {
        (Some(path), Some(line)) => one_line(&format!("{path}:{line}")),
        _ => finding.issue.clone().unwrap_or("-".into()),
    }
}

pub(crate) fn table(findings: &[FindingView]) -> String {
    columns(findings.iter().map(|finding| {
        let class = finding.class.map_or("-", |class| class.name());
        let about = finding.reason.as_ref().unwrap_or(&finding.claim);
        [
            finding.id.to_string(),
            finding.state.to_string(),
            class.into(),
            place(finding),
            match finding.source {
                Source::UntrustedNomination => format!("(untrusted) {about}"),
                _ => about.clone(),
            },
        ]
    }))
}

impl Render for Vec<FindingView> {
    fn render(&self) -> String {
        match self.is_empty() {
            true => {
                "No findings. `driveby sweep` looks for some; `driveby nominate` adds one.\n".into()
            }
            false => table(self),
        }
    }
}

impl Render for FindingView {
    fn render(&self) -> String {
        let mut page = Page::default();
        let class = self.class.map(|class| format!(" ({class})")).unwrap_or_default();
        page.line(format!("{} {}: {}{class}", self.id, self.state, place(self)));
        if self.source == Source::UntrustedNomination {
            page.line("Untrusted: it was spooled from a sandbox, and never lands without a person");
        }
        if let Some(reason) = &self.reason {
            page.line(format!("Reason: {}", one_line(reason)));
        }
        if let Some(next) = &self.next {
            page.line(format!("Next: {next}"));
        }
        page.0
    }
}

impl Render for Nominated {
    fn render(&self) -> String {
        match self {
            Self::Stored(finding) => finding.render(),
            Self::Spooled(it) => {
                let mut page = Page::default();
                page.line(one_line(&format!("Spooled: {}:{} in {}", it.path, it.line, it.spool)));
                page.line(format!("Reason: {}", one_line(&it.reason)));
                page.line(format!("Next: {}", it.next));
                page.0
            }
        }
    }
}

impl Render for FindingDetail {
    fn render(&self) -> String {
        let finding = &self.finding;
        let nominators: Vec<_> = finding.nominators.iter().map(ToString::to_string).collect();
        let facts = [
            ("Claim:", Some(finding.claim.clone())),
            ("Line:", self.cited_line.clone()),
            ("Check:", finding.check.clone()),
            ("Issue:", finding.issue.clone()),
            ("Pull request:", finding.pull.clone()),
            ("Branch:", finding.branch.clone()),
            ("Noticed by:", Some(nominators.join(", "))),
            ("Repository:", Some(finding.repo.clone())),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
        let mut page = Page(format!("{}\n{}", finding.render(), columns(facts)));
        if let Some(inquiry) = &self.inquiry {
            page.section("Story:");
            page.indented(&inquiry.story.body);
            for reply in &inquiry.story.replies {
                page.indented(&format!("> {}", one_line(reply)));
            }
        }
        if let Some(output) = self.output.as_ref().filter(|output| !output.trim().is_empty()) {
            page.section("Output:");
            page.indented(output);
        }
        if let Some(proof) = &self.proof {
            write_proof(&mut page, proof);
        }
        if let Some(transcript) = &self.transcript {
            page.section(format!("Transcript of the last attempt ({} tokens):", self.tokens));
            page.indented(transcript);
        }
        page.section("Events:");
        page.indented(&columns(self.events.iter().map(|event| {
            [event.at.clone(), event.kind.to_string(), event.by.to_string(), event.detail.clone()]
        })));
        page.0
    }
}

fn agent(run: &AgentRun) -> String {
    let words = [Some(&run.harness), run.harness_version.as_ref(), run.model.as_ref()];
    one_line(&words.into_iter().flatten().cloned().collect::<Vec<_>>().join(" "))
}

fn write_proof(page: &mut Page, proof: &Proof) {
    let exits = |runs: &[CheckRun; 2]| format!("{} and {}", runs[0].exit_code, runs[1].exit_code);
    page.section(format!("Proof, on {}:", proof.base.short()));
    page.line(format!(
        "  the check exits with {} before, {} after",
        exits(&proof.before),
        exits(&proof.after)
    ));
    match proof.verify {
        Verified::NotConfigured => {}
        Verified::Green => page.line("  verify is green"),
        Verified::RedBefore => page.line("  verify was red before this patch"),
    }
    if let FixedBy::Agent(run) = &proof.fixed_by {
        page.line(format!("  fixed by {}", agent(run)));
    }
    page.line(
        proof
            .review
            .as_ref()
            .map_or("  unreviewed".into(), |run| format!("  GO from {}", agent(run))),
    );
    page.line(format!("  the gate says {} ({})", proof.gate.verdict, proof.gate.class));
    for reason in &proof.gate.reasons {
        page.line(format!("    {}", one_line(&reason.to_string())));
    }
    page.section(format!("Patch {}:", proof.patch_digest.short()));
    page.indented(&proof.diff);
}
