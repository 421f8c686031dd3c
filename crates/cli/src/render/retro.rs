//! What was mined from transcripts, and what to do next.

use driveby_engine::commands::{MinedTranscript, NextAction, RetroReport};

use super::{Page, Render, count, one_line, span};

impl Render for RetroReport {
    fn render(&self) -> String {
        let mut page = Page::default();
        if self.transcripts.is_empty() && self.skipped.is_empty() {
            page.line("No transcript is queued. Name one, or a directory of them, such as");
            page.line("~/.claude/projects; `driveby init` installs the hook that queues them.");
            return page.0;
        }
        self.transcripts
            .iter()
            .filter(|it| !it.items.is_empty())
            .for_each(|it| items(&mut page, it));
        let all = self.transcripts.iter().flat_map(|it| &it.items);
        page.section(format!(
            "Mined {}: {}, {} new.",
            count(self.transcripts.len(), "transcript", "transcripts"),
            count(all.clone().count(), "item", "items"),
            all.filter(|item| item.new).count(),
        ));
        let unread = self.transcripts.iter().map(|it| it.unread_lines as usize).sum();
        if unread > 0 {
            page.line(format!(
                "Passed over {}.",
                count(unread, "unreadable line", "unreadable lines")
            ));
        }
        for skipped in &self.skipped {
            page.line(one_line(&format!("Skipped {}: {}", skipped.transcript, skipped.why)));
        }
        page.0
    }
}

fn items(page: &mut Page, mined: &MinedTranscript) {
    page.section(one_line(&mined.transcript));
    for item in &mined.items {
        let times = count(item.count as usize, "time", "times");
        let finding = item.finding.map(|id| format!("; nominated as {id}")).unwrap_or_default();
        page.indented(&item.summary);
        page.indented(&format!("  {times}, {} lost{finding}", span(item.seconds_lost)));
        for excerpt in &item.evidence {
            page.indented(&format!("  line {}: {}", excerpt.line, excerpt.text));
        }
    }
}

impl Render for Vec<NextAction> {
    fn render(&self) -> String {
        let mut page = Page::default();
        if self.is_empty() {
            page.line("Nothing waits for you. `driveby sweep` looks for work.");
        }
        let spans_repos = self.iter().any(|it| it.repo != self[0].repo);
        for (number, action) in (1..).zip(self) {
            page.section(format!("{number}. {}", one_line(&action.title)));
            let repo = action.repo.iter().filter(|_| spans_repos).map(|repo| format!("in {repo}"));
            for line in action.evidence.iter().cloned().chain(repo) {
                page.line(format!("   {}", one_line(&line)));
            }
            page.line(format!("   $ {}", one_line(&action.command)));
        }
        page.0
    }
}
