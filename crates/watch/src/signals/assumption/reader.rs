//! Whether a document that names something gone lets its reader down, or is merely out of date.

use driveby_core::insight::Confidence;
use driveby_gate::files::is_test;

use super::definitions::Kind;
use super::removal::Removal;
use super::statement::{is_an_import, is_an_instruction};
use crate::signals::role::{is_a_picture, is_one_of, is_the_top_readme};
use crate::signals::text::Source;

/// Pages for those who keep the project, who find their way past a dead link.
const HOUSEKEEPING: &str = "contributing contributor contributors checklist template release \
    releasing maintainer maintainers maintaining governance security";
/// Everybody reads so much of the top README.
const FRONT_PAGE_LINES: u32 = 200;
const CONTENTS_PAGES: &str = "index _index summary";
/// Pages that people copy their settings from.
const SETTING_UP: &str = "config configuration settings env environment install installation setup \
    deploy deployment usage";
const TOP_LINES: usize = 10;
const WARNINGS: [&str; 4] = ["outdated", "out of date", "is deprecated", "no longer maintained"];

/// What was renamed is still meant to be used. What was removed is mostly just mentioned, and missed
/// only by a reader who types it in. A missing picture stops nobody, but spoils the front page.
pub(super) fn is_let_down(
    removal: &Removal,
    source: &Source,
    offset: usize,
    confidence: Confidence,
) -> bool {
    let line = source.line_around(offset);
    let before = &source.text[line.start..offset];
    let is_an_instance = ["e.g.", "for example", "such as"].iter().any(|it| {
        before.rsplit_once(it).is_some_and(|(_, rest)| rest.split_whitespace().count() <= 2)
    });
    let page = source.path.file_name().split('.').next().unwrap_or_default();
    let is_front_page =
        is_the_top_readme(&source.path) && source.line_number(offset) <= FRONT_PAGE_LINES;
    let is_renamed = removal.successor.is_some();
    let is_a_picture = is_a_picture(&removal.from);
    let instructs = || is_an_instruction(source, offset);
    match removal.kind {
        _ if is_made_from_the_code(source) || is_disowned(source, offset) => false,
        Kind::Symbol if removal.name.starts_with('_') => false,
        Kind::Symbol => {
            is_an_import(&source.text[line])
                || is_front_page && is_renamed
                || (is_front_page || is_renamed) && instructs()
        }
        Kind::Flag => is_front_page || instructs(),
        Kind::Variable => {
            is_front_page
                || is_renamed && page.split(['_', '-']).any(|it| is_one_of(it, SETTING_UP))
        }
        _ if is_an_instance => false,
        _ if confidence < Confidence::Certain => {
            !is_test(&removal.from) && !is_a_picture && (is_front_page || instructs())
        }
        _ => {
            let mut words = source.path.as_str().split(['/', '.', '_', '-']);
            // A link to the forge is further reading. Any other is part of the manual.
            let address = before.rsplit([' ', '(', '"']).next().unwrap_or_default();
            let is_in_the_manual =
                !address.contains("://") && !words.any(|it| is_one_of(it, HOUSEKEEPING));
            // From the top, it is an address on a site, which may be routed anywhere.
            let is_routed = address.starts_with('/');
            is_front_page
                || is_in_the_manual
                    && !is_a_picture
                    && !is_routed
                    && (is_renamed || is_one_of(page, CONTENTS_PAGES))
        }
    }
}

/// It is commented out, is dated news, or is on a page that warns of its own age.
fn is_disowned(source: &Source, offset: usize) -> bool {
    let above = &source.text[..offset];
    let is_hidden = above.rsplit_once("<!--").is_some_and(|(_, rest)| !rest.contains("-->"));
    let lead = source.text[source.line_around(offset)].trim_start_matches(['-', '*', ' ', '[']);
    let is_dated = lead.split(['/', '-', ']']).take(2).all(|it| it.parse::<u32>().is_ok());
    let top = Vec::from_iter(above.lines().take(TOP_LINES)).join(" ").to_lowercase();
    is_hidden || is_dated || WARNINGS.iter().any(|it| top.contains(it))
}

/// A reference that gives the line of each definition is written by a tool, which will run again.
fn is_made_from_the_code(source: &Source) -> bool {
    let gives_a_line = |line: &str| {
        line.split("#L").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut entries =
        source.text.lines().filter(|it| it.starts_with('#') || it.contains("Defined in"));
    entries.any(gives_a_line)
}
