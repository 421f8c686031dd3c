//! `verify` and `key`.

use driveby_engine::commands::{CommitVerdict, Keys, Verification};

use super::{Page, Render, count, one_line};

impl Render for Verification {
    fn render(&self) -> String {
        let mut page = Page::default();
        self.commits.iter().for_each(|commit| describe(commit, &mut page));
        let all = count(self.commits.len(), "commit", "commits");
        let problems: Vec<_> = self.commits.iter().filter_map(|it| it.problem.as_ref()).collect();
        match (problems.first(), self.commits.last()) {
            (Some(first), _) => {
                page.section(format!("Not verified: {} of {all}.", problems.len()));
                page.line(format!("Next: {}", first.hint));
            }
            (None, Some(CommitVerdict { signer: Some(key), trusted_by: Some(source), .. })) => {
                page.section(format!("Verified: {all}, signed by a key in {source}:"));
                page.line(format!("  {key}"));
            }
            (None, _) => {}
        }
        self.warnings.iter().for_each(|warning| page.line(format!("Warning: {warning}")));
        page.0
    }

    fn is_yes(&self) -> bool {
        self.verified
    }
}

fn describe(commit: &CommitVerdict, page: &mut Page) {
    let mark = if commit.problem.is_some() { "FAILED" } else { "ok" };
    page.line(format!("{mark:<8}{} {}", commit.commit.short(), one_line(&commit.subject)));
    let mut detail = |text: String| page.line(format!("{:8}{}", "", one_line(&text)));
    if let Some(problem) = &commit.problem {
        return detail(problem.message.clone());
    }
    let Some(signed) = commit.statement.as_ref().map(|it| &it.predicate) else { return };
    let Some(fix) = &signed.fix else { return };
    let nomination = &signed.nomination;
    detail(format!("{} from {}, check: {}", nomination.id, nomination.by, fix.check));
    detail(format!("fixer: {}; gate: {}; review: {}", fix.fixer, fix.gate.verdict, fix.review));
    if commit.rerun.is_some() {
        detail("rerun: the check fails without the patch and passes with it".into());
    }
}

impl Render for Keys {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(self.key.to_string());
        if self.rotated {
            page.section("This new key signs from now on. Earlier commits still verify.");
        }
        page.section("To trust it, put this at the top of .driveby.toml on the default branch,");
        page.line("or of the config.toml of whoever verifies:");
        page.section("  trusted_keys = [");
        page.line(format!("    \"{}\",", self.key));
        self.retired.iter().for_each(|key| page.line(format!("    \"{key}\", # retired")));
        page.line("  ]");
        page.section(match &self.secret_file {
            Some(file) => format!("The secret is in {}.", file.display()),
            None => "The secret stays on the server.".into(),
        });
        page.0
    }
}
