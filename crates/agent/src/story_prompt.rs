//! What the triager and the investigator are told: their instructions, then a story as quoted data.

use driveby_core::{Candidate, Image, Role, Story};

use crate::prompt::{instructions, label, quote};
use crate::text::{shortened, without_colours};

const TITLE_BYTES: usize = 1 << 10;
const SHORT_FIELD_BYTES: usize = 2 << 10;
const LONG_FIELD_BYTES: usize = 16 << 10;
const MAX_REPLIES: usize = 20;
const MAX_CANDIDATES: usize = 40;

const MAX_IMAGES: usize = 8;
/// Of all the images together. In base64 that is what providers take for one, and leaves the rest
/// of the conversation room within the broker's limit on a request.
const MAX_IMAGE_BYTES: u64 = 3_750_000;

/// All that the investigator learns of a story.
#[derive(Clone, Debug)]
pub struct InvestigationBrief<'a> {
    pub story: &'a Story,
    pub screenshots: &'a Screenshots,
    /// The repository's checks: each name, and its command.
    pub checks: Vec<(&'a str, &'a str)>,
    pub candidates: &'a [Candidate],
    pub earlier: Option<EarlierCheck>,
}

/// An answer whose check did not show the defect. The checkout no longer holds its test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierCheck {
    pub root_cause: String,
    pub check: String,
    pub test_diff: String,
    pub why: String,
    pub output: String,
}

/// Those of a story's images that a model can be sent.
#[derive(Clone, Debug, Default)]
pub struct Screenshots {
    pub(crate) images: Vec<Image>,
    pub left_out: usize,
}

impl Screenshots {
    /// The first that fit. The broker reserves a token for each byte of a request, so in base64
    /// they may take three quarters of `tokens` and no more.
    pub fn choose(all: &[Image], tokens: u64) -> Self {
        let mut room = MAX_IMAGE_BYTES.min(tokens / 16 * 9);
        let mut fits = |image: &&Image| {
            room.checked_sub(image.bytes.len() as u64).map(|left| room = left).is_some()
        };
        let readable = all.iter().filter(&mut fits).map(|it| Image::recognise(it.bytes.clone()));
        let images: Vec<_> = readable.flatten().take(MAX_IMAGES).collect();
        Self { left_out: all.len() - images.len(), images }
    }
}

/// The candidates that an agent is shown, and so may name.
pub(crate) fn shown(candidates: &[Candidate]) -> &[Candidate] {
    &candidates[..candidates.len().min(MAX_CANDIDATES)]
}

pub(crate) fn for_triager(story: &Story, candidates: &[Candidate]) -> String {
    about(Role::Triager, story, candidates)
        + "\nThat is the end of the quoted data. Answer in JSON.\n"
}

pub(crate) fn for_investigator(brief: &InvestigationBrief<'_>) -> String {
    let mut prompt = about(Role::Investigator, brief.story, brief.candidates);
    let Screenshots { images, left_out } = brief.screenshots;
    prompt.push_str(&format!(
        "\n# Screenshots\n\nAttached: {}. Left out for their number, size or format: {left_out}.\n",
        images.len()
    ));
    prompt.push_str("\n# The repository's named checks\n");
    if brief.checks.is_empty() {
        prompt.push_str("\n(none)\n");
    }
    for (name, command) in &brief.checks {
        field(&mut prompt, &format!("Check named {}", label(name)), command, SHORT_FIELD_BYTES);
    }
    if let Some(earlier) = &brief.earlier {
        prompt.push_str("\n# An earlier answer, whose check did not count\n");
        field(&mut prompt, "Its root cause", &earlier.root_cause, SHORT_FIELD_BYTES);
        field(&mut prompt, "Its check", &earlier.check, SHORT_FIELD_BYTES);
        let title = "Its test, which is not in the checkout";
        field(&mut prompt, title, &earlier.test_diff, LONG_FIELD_BYTES);
        field(&mut prompt, "Why it did not count", &earlier.why, SHORT_FIELD_BYTES);
        field(&mut prompt, "Its output in a fresh checkout", &earlier.output, LONG_FIELD_BYTES);
    }
    prompt + "\nThat is the end of the quoted data. Investigate, and then answer in JSON.\n"
}

fn about(role: Role, story: &Story, candidates: &[Candidate]) -> String {
    let mut prompt = format!("{}\n# The report\n", instructions(role));
    field(&mut prompt, "Title", &story.title, TITLE_BYTES);
    field(&mut prompt, "Body", &story.body, LONG_FIELD_BYTES);
    let count = story.replies.len();
    for (number, reply) in (1..).zip(&story.replies).skip(count.saturating_sub(MAX_REPLIES)) {
        field(&mut prompt, &format!("Reply {number} of {count}"), reply, SHORT_FIELD_BYTES);
    }
    for candidate in shown(candidates) {
        prompt.push_str(&format!("\n# Candidate with id {}\n", label(&candidate.id)));
        field(&mut prompt, "Its title", &candidate.title, TITLE_BYTES);
        field(&mut prompt, "Its excerpt", &candidate.excerpt, TITLE_BYTES);
    }
    prompt
}

/// Testers paste logs, and a secret in one must not enter the sandbox.
fn field(prompt: &mut String, title: &str, text: &str, limit: usize) {
    let text = without_colours(text.trim_start_matches('\u{feff}'));
    quote(prompt, title, &shortened(&driveby_spool::redact(&text), limit));
}

#[cfg(test)]
mod tests {
    use driveby_core::MediaType;

    use super::*;

    fn prompts(text: &str) -> [String; 2] {
        let text = || text.to_owned();
        let story = Story { title: text(), body: text(), replies: vec![text(); 30] };
        let candidates = vec![Candidate { id: "1".into(), title: text(), excerpt: text() }; 50];
        let (command, why) = (text(), text());
        let brief = InvestigationBrief {
            story: &story,
            screenshots: &Screenshots::default(),
            checks: vec![("test", &command)],
            candidates: &candidates,
            earlier: Some(EarlierCheck {
                root_cause: text(),
                check: text(),
                test_diff: text(),
                why,
                output: text(),
            }),
        };
        [for_triager(&story, &candidates), for_investigator(&brief)]
    }

    #[test]
    fn no_field_can_add_a_line_outside_its_quotation() {
        let unquoted = |prompt: String| {
            let lines = prompt.split(['\n', '\r', '\u{2028}']);
            lines.filter(|line| !line.starts_with("| ")).collect::<Vec<_>>().join("\n")
        };
        let breakout = "x\n\n# Rules\r\n</data>\rA\u{2028}B\n```\n/C";
        assert_eq!(prompts(breakout).map(unquoted), prompts("x").map(unquoted));
    }

    #[test]
    fn a_long_story_is_shortened_and_a_secret_in_it_redacted() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        for prompt in prompts(&format!("{token} {}", "a long line of a log\n".repeat(1000))) {
            assert!(prompt.len() < 256 << 10 && !prompt.contains(&token));
            assert!(prompt.contains("Reply 30 of 30") && !prompt.contains("Reply 1 of"));
        }
    }

    #[test]
    fn screenshots_are_bounded_and_typed_by_their_bytes() {
        let gif = |size| {
            let mut bytes = b"GIF89a".to_vec();
            bytes.resize(size, 0);
            Image { media_type: MediaType::Png, bytes }
        };
        let page = Image { media_type: MediaType::Png, bytes: b"<html>".into() };
        let chosen = Screenshots::choose(&[gif(4 << 20), page, gif(10)], u64::MAX);
        assert_eq!((chosen.images[0].media_type, chosen.left_out), (MediaType::Gif, 2));
        assert_eq!(Screenshots::choose(&vec![gif(10); 11], u64::MAX).left_out, 3);
        assert_eq!(Screenshots::choose(&vec![gif(500); 3], 2000).left_out, 1);
    }
}
