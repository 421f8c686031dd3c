//! `connect` and `repos`.

use driveby_engine::commands::{Connected, IssueForm, RemovedRepos, RepoView};

use super::{Page, Render, headed, one_line};

impl Render for Connected {
    fn render(&self) -> String {
        let Self { repo, address, account, default_branch, .. } = self;
        let mut page = Page::default();
        page.line(format!("Connected {} on {} as {account}.", address.project, address.kind));
        page.line(format!("Fixes now become pull requests into {default_branch}."));
        if !self.lands {
            page.line(format!(
                "People merge them all, until config.toml has `land = true` under `[repos.\"{repo}\"]`."
            ));
        }
        for warning in &self.warnings {
            page.section(format!("Warning: {}", one_line(&warning.detail)));
            warning.remedy.iter().for_each(|remedy| page.indented(remedy));
        }
        page.section("See what it would write:  driveby run --dry-run");
        page.line("Offer people a form:      driveby connect --issue-form");
        page.0
    }
}

impl Render for Vec<RepoView> {
    fn render(&self) -> String {
        if self.is_empty() {
            return "No repository is enrolled. `driveby repos add URL` adds one.\n".into();
        }
        let titles = ["REPOSITORY", "FORGE", "WAITING", "HELD", "PROPOSED", "TOKENS IN 24 H"];
        let rows = self.iter().map(|it| {
            [
                it.repo.clone(),
                it.forge.as_ref().map_or("none".into(), |forge| forge.kind.to_string()),
                it.waiting.to_string(),
                it.held.to_string(),
                it.proposed.to_string(),
                format!("{} of {}", it.tokens, it.tokens_per_day),
            ]
        });
        headed(titles, rows)
    }
}

impl Render for RemovedRepos {
    fn render(&self) -> String {
        let mut page = Page::default();
        self.removed.iter().for_each(|repo| page.line(format!("Removed {}.", one_line(repo))));
        page.line("Findings are kept, and pull requests stay open.");
        page.0
    }
}

impl Render for IssueForm {
    fn render(&self) -> String {
        self.form.clone()
    }
}
