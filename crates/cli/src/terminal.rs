//! A command's answer on stdout, and its progress and errors on stderr.

use std::cell::Cell;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::rc::Rc;
use std::time::{Duration, Instant};

use driveby_engine::{Error, Progress};
use serde::Serialize;

use crate::render::{self, Render};

/// In a log, steps are worth a line only once a command has taken this long.
const QUIET_AT_FIRST: Duration = Duration::from_secs(1);
const ERASE_LINE: &str = "\r\x1b[K";

#[derive(Clone)]
pub(crate) struct Terminal {
    json: bool,
    started: Instant,
    /// Whether the cursor is on a step that the next line replaces.
    step_shown: Rc<Cell<bool>>,
}

impl Terminal {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, started: Instant::now(), step_shown: Rc::default() }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Says whether the response is a yes.
    pub(crate) fn print(&self, response: &(impl Render + Serialize)) -> bool {
        self.answer(response, || response.render());
        response.is_yes()
    }

    /// Write errors are dropped here and below: a reader that has gone away wants nothing more.
    pub(crate) fn answer(&self, value: &impl Serialize, text: impl FnOnce() -> String) {
        self.erase_step();
        let text = match self.json {
            true => serde_json::to_string_pretty(value).unwrap_or_default() + "\n",
            false => printable(&text()),
        };
        let _ = stdout().write_all(text.as_bytes());
    }

    pub(crate) fn error(&self, error: &Error) {
        if self.json {
            self.answer(&serde_json::json!({ "error": error }), String::new);
        } else {
            let label = if error.code.is_negative_answer() { "No" } else { "Error" };
            self.aside(&format!("{label}: {}\nHint: {}\n", error.message, error.hint));
        }
    }

    pub(crate) fn progress(&self, progress: Progress<'_>) {
        match progress {
            Progress::Idle => self.erase_step(),
            Progress::Step(step) if stderr().is_terminal() => {
                let step: String = printable(step).chars().take(72).collect();
                let _ = write!(stderr(), "{ERASE_LINE}{step}...");
                self.step_shown.set(true);
            }
            Progress::Step(step) if self.started.elapsed() > QUIET_AT_FIRST => {
                self.aside(&format!("{step}...\n"));
            }
            Progress::Step(_) => {}
            Progress::Notice(text) => self.aside(&format!("{text}\n")),
            Progress::Moved(findings) => self.aside(&render::table(findings)),
        }
    }

    pub(crate) fn aside(&self, text: &str) {
        self.erase_step();
        let _ = stderr().write_all(printable(text).as_bytes());
    }

    fn erase_step(&self) {
        if self.step_shown.replace(false) {
            let _ = stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}

/// Claims, paths and output are data: they must not move the cursor, reorder or hide anything.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (c, is_hidden) in driveby_core::needlessly_hidden(&text.replace("\r\n", "\n")) {
        match is_hidden {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn what_would_not_be_seen_is_spelt_out_and_emoji_stay_whole() {
        let hidden = "a\u{200b}b\u{200d}\u{202e}\u{e0041}\u{1b}[2J\r\n";
        assert_eq!(printable(hidden), "a\\u{200b}b\\u{200d}\\u{202e}\\u{e0041}\\u{1b}[2J\n");
        let joined = "\u{1f469}\u{200d}\u{1f4bb} \u{2764}\u{fe0f}";
        assert_eq!(printable(joined), joined);
    }
}
