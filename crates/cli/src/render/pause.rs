//! `pause` and `resume`.

use driveby_engine::commands::{Paused, Resumed};

use super::{Page, Render};

impl Render for Paused {
    fn render(&self) -> String {
        let mut page = Page::default();
        self.dequeued
            .iter()
            .for_each(|pull| page.line(format!("Took {pull} out of the merge queue.")));
        page.line("Paused: nothing is attempted or written until `driveby resume`.");
        page.0
    }
}

impl Render for Resumed {
    fn render(&self) -> String {
        let mut page = Page::default();
        self.nominators.iter().for_each(|nominator| page.line(format!("Resumed {nominator}")));
        if self.writes {
            page.line("Resumed work and writes");
        }
        if self.model_work {
            page.line("Resumed model work");
        }
        if page.0.is_empty() {
            page.line("Nothing is paused.");
        }
        page.0
    }
}
