//! BERT's tokenizer. `rten-text` panics on some ordinary lines, and `tokenizers` is far larger.

use std::collections::HashMap;

use driveby_core::Document;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

const MOST_TOKENS: usize = 128;
const LONGEST_WORD: usize = 100;

#[derive(Deserialize)]
struct File {
    model: Model,
    normalizer: Normalizer,
}

#[derive(Deserialize)]
struct Model {
    vocab: HashMap<String, i32>,
    continuing_subword_prefix: String,
}

#[derive(Deserialize)]
struct Normalizer {
    lowercase: bool,
    strip_accents: Option<bool>,
}

pub(super) struct WordPiece {
    model: Model,
    normalizer: Normalizer,
    start: i32,
    end: i32,
    unknown: i32,
}

impl WordPiece {
    pub(super) fn from_json(json: &[u8]) -> Result<Self, String> {
        let json = Document::decode(json).ok_or("it is not text")?.text;
        let File { model, normalizer } = serde_json::from_str(&json)
            .map_err(|cause| format!("it is not a BERT WordPiece tokenizer: {cause}"))?;
        let id = |token| model.vocab.get(token).copied().ok_or(format!("it has no {token} token"));
        Ok(Self {
            start: id("[CLS]")?,
            end: id("[SEP]")?,
            unknown: id("[UNK]")?,
            model,
            normalizer,
        })
    }

    pub(super) fn encode(&self, text: &str) -> Vec<i32> {
        let mut tokens = vec![self.start];
        for word in self.spaced(text).split_whitespace() {
            tokens.extend(self.pieces(word).unwrap_or_else(|| vec![self.unknown]));
        }
        tokens.truncate(MOST_TOKENS - 1);
        tokens.push(self.end);
        tokens
    }

    /// Normalised, with each punctuation mark and ideograph made a word of its own.
    fn spaced(&self, text: &str) -> String {
        let Normalizer { lowercase, strip_accents } = self.normalizer;
        let mut text: String = text.chars().filter(|&c| !is_invisible(c)).collect();
        if strip_accents.unwrap_or(lowercase) {
            let is_accent = |c: &char| c.general_category() == GeneralCategory::NonspacingMark;
            text = text.nfd().filter(|c| !is_accent(c)).collect();
        }
        let mut spaced = String::with_capacity(text.len());
        for c in text.chars() {
            if stands_alone(c) {
                spaced.extend([' ', c, ' ']);
            } else if lowercase {
                spaced.extend(c.to_lowercase());
            } else {
                spaced.push(c);
            }
        }
        spaced
    }

    fn pieces(&self, mut word: &str) -> Option<Vec<i32>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let (mut pieces, mut prefix) = (Vec::new(), "");
        while !word.is_empty() {
            let rest = format!("{prefix}{word}");
            let mut ends = word.char_indices().rev().map(|(at, c)| at + c.len_utf8());
            let (end, id) = ends
                .find_map(|end| Some((end, self.model.vocab.get(&rest[..prefix.len() + end])?)))?;
            pieces.push(*id);
            (word, prefix) = (&word[end..], &self.model.continuing_subword_prefix);
        }
        Some(pieces)
    }
}

fn is_invisible(c: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    c == char::REPLACEMENT_CHARACTER
        || !"\t\n\r".contains(c) && matches!(c.general_category(), Control | Format | PrivateUse)
}

fn stands_alone(c: char) -> bool {
    let is_ideograph = matches!(
        u32::from(c),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2CEAF | 0x2F800..=0x2FA1F
    );
    is_ideograph
        || c.is_ascii_punctuation()
        || c.general_category_group() == GeneralCategoryGroup::Punctuation
}
