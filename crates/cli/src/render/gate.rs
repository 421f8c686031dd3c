//! The gate's verdict, and how drills against it went.

use driveby_core::Verdict;
use driveby_engine::commands::Judged;

use super::{Page, Render, one_line};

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
