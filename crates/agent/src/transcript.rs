//! What happened in a run, in the same terms for every back end.

use crate::text::shortened;

const MAX_BYTES: usize = 64 << 10;
const MAX_ENTRY_BYTES: usize = 4 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Said(String),
    Called {
        tool: String,
        input: String,
    },
    Returned {
        output: String,
        failed: bool,
    },
    /// From the program, not the model.
    Note(String),
}

#[derive(Debug, Default)]
pub(crate) struct Transcript(Vec<Entry>);

impl Transcript {
    pub(crate) fn push(&mut self, entry: Entry) {
        self.0.push(entry);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All that the model said after it last used a tool. The CLIs report only the last piece of
    /// that as the result, which would hide an answer that a second one follows.
    pub(crate) fn closing_words(&self) -> String {
        said(&self.0[self.end_of_work()..]).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn earlier_words(&self) -> impl Iterator<Item = &str> {
        said(&self.0[..self.end_of_work()])
    }

    fn end_of_work(&self) -> usize {
        let is_work = |entry| matches!(entry, &Entry::Called { .. } | &Entry::Returned { .. });
        self.0.iter().rposition(is_work).map_or(0, |last| last + 1)
    }

    /// Each entry is a heading and an indented text, so no text can pose as another entry.
    pub(crate) fn render(&self, stderr: &str, redact: impl Fn(&str) -> String) -> String {
        let mut rendered = String::new();
        let mut add = |heading: &str, text: &str| {
            rendered.extend([heading, ":\n"]);
            for line in shortened(redact(text).trim_end(), MAX_ENTRY_BYTES).lines() {
                rendered.extend(["    ", line, "\n"]);
            }
        };
        for entry in &self.0 {
            match entry {
                Entry::Said(text) => add("agent", text),
                Entry::Called { tool, input } => add("tool", &format!("{tool} {input}")),
                Entry::Returned { output, failed: false } => add("result", output),
                Entry::Returned { output, failed: true } => add("error", output),
                Entry::Note(text) => add("note", text),
            }
        }
        if !stderr.trim().is_empty() {
            add("standard error", stderr);
        }
        shortened(&rendered, MAX_BYTES).into_owned()
    }
}

fn said(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Said(text) => Some(text.as_str()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closing_words_are_all_that_follows_the_last_tool() {
        let transcript = Transcript(vec![
            Entry::Said("Looking.".into()),
            Entry::Called { tool: "Read".into(), input: "a".into() },
            Entry::Said("One.".into()),
            Entry::Note("retrying".into()),
            Entry::Said("Two.".into()),
        ]);
        assert_eq!(transcript.closing_words(), "One.\nTwo.");
        assert_eq!(transcript.earlier_words().collect::<Vec<_>>(), ["Looking."]);
    }

    #[test]
    fn a_long_run_is_rendered_within_the_limit_and_keeps_its_end() {
        let output = "line\n".repeat(5000);
        let mut entries = vec![Entry::Returned { output, failed: false }; 100];
        entries.push(Entry::Said("Done.\nagent:".into()));
        let rendered = Transcript(entries).render("", str::to_owned);
        assert!(rendered.len() <= MAX_BYTES);
        assert!(rendered.ends_with("agent:\n    Done.\n    agent:\n"));
    }
}
