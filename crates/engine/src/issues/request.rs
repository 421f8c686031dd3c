//! What an issue asks for, read from its title and body as people write them.

use super::command::{self, Unclear};
use super::markdown::{Block, Line, blocks, normalised};
use super::mention::{Mention, mentions};
use crate::text::abridged;
use crate::triage::{Asked, MAX_CLAIM_CHARS};

/// What forms put in a field that was left empty, and what people do.
const NOTHING: [&str; 9] =
    ["no response", "none", "n/a", "na", "no", "nothing", "unknown", "tbd", "todo"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Request {
    pub claim: String,
    /// The likeliest first.
    pub places: Vec<Mention>,
    pub check: Result<Option<Asked>, Unclear>,
    /// A command with no label. It may be a mere quotation, so it is the last resort.
    pub unlabelled_command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Location,
    Line,
    /// A name or a command.
    Check,
    CheckName,
    Command,
    Claim,
}

impl Field {
    fn labelled(label: &str) -> Option<Self> {
        let label = label.split('(').next().unwrap_or_default().to_lowercase();
        let words = label.split(|c: char| !c.is_alphabetic());
        let words: Vec<_> = words.filter(|word| !["", "the", "a", "or"].contains(word)).collect();
        Some(match words.join(" ").as_str() {
            "location" | "where" | "where is it" | "file" | "path" | "place" | "permalink"
            | "file and line" | "file line" | "path line" | "file path" => Self::Location,
            "line" | "lines" | "line number" => Self::Line,
            "check" | "checks" | "failing check" | "check that fails" | "how to check" => {
                Self::Check
            }
            "named check" | "check name" => Self::CheckName,
            "command" | "cmd" | "run" | "check command" | "failing command" | "repro"
            | "command that fails" | "reproduce" | "to reproduce" => Self::Command,
            "claim" | "what is wrong" | "what s wrong" | "what" | "problem" | "description"
            | "summary" | "defect" => Self::Claim,
            _ => return None,
        })
    }
}

/// `is_check` says whether the repository has a check of this name, in lower case.
pub(super) fn read(title: &str, body: &str, is_check: &dyn Fn(&str) -> bool) -> Request {
    let fields = sorted(blocks(body));
    let of = |wanted: &[Field]| -> Vec<&Block> {
        let fields = fields.iter().filter(|(field, _)| wanted.contains(field));
        fields.map(|(_, block)| block).collect()
    };
    let title = normalised(title).trim().to_owned();
    let prose = of(&[Field::Claim]);

    let mut places = mentions_in_fields(&of(&[Field::Location]), &of(&[Field::Line]));
    if places.is_empty() {
        let lines = prose.iter().filter(|block| matches!(block, Block::Line(_)));
        places = lines.flat_map(|block| mentions_in(block)).chain(mentions(&title)).collect();
    }
    let checks = [
        command::name_or_command(&of(&[Field::Check]), is_check),
        Ok(command::name(&of(&[Field::CheckName]))),
        command::command(&of(&[Field::Command])),
    ];
    Request {
        claim: claim(&title, &prose),
        places,
        check: command::the_one(checks),
        unlabelled_command: command::unlabelled(&prose),
    }
}

/// Each block with the field that it belongs to. Labels and empty answers are left out.
fn sorted(blocks: Vec<Block>) -> Vec<(Field, Block)> {
    let (mut sorted, mut section) = (Vec::new(), Field::Claim);
    // A label that is no heading covers one answer, and a heading all up to the next.
    let mut label: Option<(Field, bool)> = None;
    for block in blocks {
        if let Block::Line(line) = &block {
            if let Some((field, rest)) = split_label(line) {
                if line.is_heading {
                    section = if rest.is_some() { Field::Claim } else { field };
                }
                let goes_on = rest.as_ref().is_none_or(|rest| rest.shown.ends_with(':'));
                let is_continued = rest.as_ref().is_some_and(command::is_continued);
                label = (goes_on || is_continued).then_some((field, is_continued));
                sorted.extend(rest.map(|rest| (field, Block::Line(rest))));
                continue;
            }
            if line.is_heading {
                (section, label) = (Field::Claim, None);
                continue;
            }
        }
        let continues = matches!(&block, Block::Line(line) if line.continues);
        let introduces = matches!(&block, Block::Line(line) if line.shown.ends_with(':'));
        label = label.filter(|(_, answered)| !answered || continues);
        sorted.push((label.map_or(section, |(field, _)| field), block));
        label = label.map(|(field, _)| (field, !introduces));
    }
    sorted.retain(|(_, block)| !says_nothing(block));
    sorted
}

/// The field that a line opens, and what follows its label on that line.
fn split_label(line: &Line) -> Option<(Field, Option<Line>)> {
    let Some((label, rest)) = line.shown.split_once([':', '：']) else {
        let is_bold = line.typed.as_ref().is_some_and(|typed| typed.starts_with(['*', '_']));
        return Field::labelled(&line.shown).filter(|_| line.is_heading || is_bold).zip(Some(None));
    };
    // `run:12` is a place, and so is `file.md:12`.
    let is_a_place = rest.starts_with(|c: char| c.is_ascii_digit()) || label.contains('`');
    let field = Field::labelled(label).filter(|field| !is_a_place || *field == Field::Line)?;
    let typed = line.typed.as_ref().and_then(|typed| typed.split_once([':', '：']));
    let rest = Line {
        shown: rest.trim().into(),
        typed: typed.map(|(_, rest)| rest.trim_start_matches(['*', '_']).trim().into()),
        ..line.clone()
    };
    Some((field, Some(rest).filter(|rest| !rest.shown.is_empty())))
}

fn says_nothing(block: &Block) -> bool {
    let (Block::Line(Line { shown: text, .. }) | Block::Code { text, .. }) = block;
    let text = text.trim_matches(|c: char| c.is_whitespace() || "_*`.-–—?".contains(c));
    text.is_empty() || NOTHING.contains(&text.to_lowercase().as_str())
}

fn mentions_in(block: &Block) -> Vec<Mention> {
    match block {
        Block::Code { text, .. } => text.lines().flat_map(mentions).collect(),
        Block::Line(line) => {
            // To Markdown, `__init__.py` begins with a bold word.
            let texts = line.links.iter().chain(&line.codes).chain(&line.typed);
            texts.chain([&line.shown]).flat_map(|text| mentions(text)).collect()
        }
    }
}

/// The file and the line may each have a field of their own.
fn mentions_in_fields(location: &[&Block], line: &[&Block]) -> Vec<Mention> {
    let mut found: Vec<_> = location.iter().flat_map(|block| mentions_in(block)).collect();
    if let ([Block::Line(file), ..], [Block::Line(line), ..]) = (location, line) {
        let number = line.shown.replace(['`', ' '], "");
        let paths = file.codes.iter().chain(&file.typed).chain([&file.shown]);
        found.extend(paths.flat_map(|path| mentions(&format!("{}:{number}", path.trim()))));
    }
    found
}

/// The title and the prose. Blocks of code are mostly output, and are not passed on.
fn claim(title: &str, prose: &[&Block]) -> String {
    let mut claim = title.to_owned();
    for block in prose {
        if let Block::Line(line) = block
            && line.shown != title
        {
            claim.extend(["\n", &line.shown]);
        }
    }
    abridged(&claim, MAX_CLAIM_CHARS)
}

#[cfg(test)]
mod tests;
