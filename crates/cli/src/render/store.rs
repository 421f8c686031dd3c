//! `store`.

use std::collections::BTreeMap;

use driveby_engine::commands::{BackedUp, Expired, Restored, StoreMoved};

use super::{Page, Render, columns, count};

fn size(rows: &BTreeMap<String, u64>) -> String {
    let all = usize::try_from(rows.values().sum::<u64>()).unwrap_or(usize::MAX);
    format!("{} in {} tables", count(all, "row", "rows"), rows.len())
}

impl Render for StoreMoved {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(format!("Moved {} to {}, and read them back.", size(&self.rows), self.to));
        page.line(format!(
            "{} is still there, and driveby refuses to use it.",
            self.from.display()
        ));
        page.section(match self.is_configured {
            true => "Next: start `driveby serve`, and give agents its address in DRIVEBY_URL.",
            false => {
                "Next: put that URL in DRIVEBY_DATABASE_URL, or under [store] in config.toml, and \
                 start `driveby serve`."
            }
        });
        page.0
    }
}

impl Render for BackedUp {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(format!("Wrote {} to {}", size(&self.rows), self.file.display()));
        page.section("It holds neither the signing key nor the config.");
        if !self.left_out.is_empty() {
            page.line("Keep a copy of these apart from it:");
            self.left_out.iter().for_each(|file| page.indented(&file.display().to_string()));
        }
        page.0
    }
}

impl Render for Restored {
    fn render(&self) -> String {
        let mut page = Page::default();
        page.line(format!("Restored {} into {}", size(&self.rows), self.into));
        if let Some(key) = &self.missing_key {
            page.section("A back-up holds no signing key. Without the old one a new one is made,");
            page.line(format!("which nobody trusts yet. It belongs in {}", key.display()));
        }
        page.section(
            "Next: `driveby doctor`. A token that was revoked since the back-up works again.",
        );
        page.0
    }
}

impl Render for Expired {
    fn render(&self) -> String {
        if self.expired.is_empty() {
            return "Nothing has expired.\n".into();
        }
        let mut page = Page::default();
        page.line(if self.dry_run { "Would remove:" } else { "Removed:" });
        let rows = self.expired.iter().map(|(kind, count)| [kind.name().into(), count.to_string()]);
        page.indented(&columns(rows));
        page.0
    }
}
