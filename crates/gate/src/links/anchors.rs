//! The anchors of a Markdown document, by GitHub's rules.

use std::collections::{HashMap, HashSet};

use super::markdown;
use crate::spelling;

pub(super) struct Anchors {
    /// What a link should say: one for each heading and each explicit id.
    offered: Vec<Anchor>,
    /// Everything that works, on one renderer or another.
    names: HashSet<String>,
}

struct Anchor {
    name: String,
    title: String,
}

impl Anchors {
    pub(super) fn of(text: &str) -> Self {
        let outline = markdown::outline(text);
        let mut anchors = Self { offered: Vec::new(), names: HashSet::new() };
        let mut repeats: HashMap<String, usize> = HashMap::new();
        for markdown::Heading { title, .. } in outline.headings {
            let base = slug(&title);
            let mut name = base.clone();
            while repeats.contains_key(&name) {
                let count = repeats.entry(base.clone()).or_default();
                *count += 1;
                name = format!("{base}-{count}");
            }
            repeats.insert(name.clone(), 0);
            anchors.names.extend([name.clone(), slug(title.trim())]);
            match explicit_id(&title) {
                Some((rest, id)) => {
                    anchors.names.insert(slug(rest));
                    anchors.offer_id(id);
                }
                None => anchors.offered.push(Anchor { name, title }),
            }
        }
        outline.ids.iter().for_each(|id| anchors.offer_id(id));
        anchors
    }

    fn offer_id(&mut self, id: &str) {
        let id = id.strip_prefix("user-content-").unwrap_or(id);
        // GitHub lowers the case of an id and keeps that of a name.
        self.names.insert(id.to_lowercase());
        self.names.insert(id.to_owned());
        self.offered.push(Anchor { name: id.to_owned(), title: id.to_owned() });
    }

    pub(super) fn has(&self, anchor: &str) -> bool {
        self.names.contains(anchor.strip_prefix("user-content-").unwrap_or(anchor))
    }

    /// GitLab has long written one hyphen where GitHub writes several.
    pub(super) fn has_with_single_hyphens(&self, anchor: &str) -> bool {
        let words = |name| str::split(name, '-').filter(|word| !word.is_empty());
        !anchor.contains("--") && self.names.iter().any(|name| words(name).eq(words(anchor)))
    }

    /// The one anchor that `dead` differs from only by case, punctuation or a known misspelling.
    pub(super) fn meant_by(&self, dead: &str) -> Result<&str, String> {
        let lower = dead.to_lowercase();
        if let Some(anchor) = self.offered.iter().find(|anchor| anchor.name == lower) {
            return Ok(&anchor.name);
        }
        let mut matches = self.spelt_like(dead);
        if matches.is_empty() {
            matches = self.spelt_like(&corrected(dead));
        }
        match matches[..] {
            [only] => Ok(only),
            [] => Err(self.no_match(dead)),
            _ => Err(format!(
                "it could mean {}",
                super::either(matches.iter().map(|m| format!("#{m}")))
            )),
        }
    }

    fn spelt_like(&self, dead: &str) -> Vec<&str> {
        let (letters, numbers) = (alphanumerics(dead), numbers(dead));
        // 1.10 and 11.0 have the same digits.
        let is_like = |text: &str| {
            alphanumerics(text) == letters && (numbers.len() < 2 || self::numbers(text) == numbers)
        };
        let alike =
            self.offered.iter().filter(|anchor| is_like(&anchor.title) || is_like(&anchor.name));
        let mut names: Vec<_> =
            alike.map(|anchor| &*anchor.name).filter(|_| !letters.is_empty()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn no_match(&self, dead: &str) -> String {
        let letters = alphanumerics(dead);
        let is_misspelt = |anchor: &&Anchor| {
            alphanumerics(&anchor.title) != letters
                && alphanumerics(&corrected(&anchor.title)) == letters
        };
        if let Some(anchor) = self.offered.iter().find(is_misspelt) {
            return format!("the heading \"{}\" is misspelt, not the link", anchor.title);
        }
        let near =
            super::nearest(&dead.to_lowercase(), self.offered.iter().map(|anchor| &*anchor.name));
        match near[..] {
            [] => "no heading has a name like it".to_owned(),
            _ => format!(
                "no heading has that name; nearest: {}",
                super::either(near.iter().map(|n| format!("#{n}")))
            ),
        }
    }
}

fn slug(title: &str) -> String {
    let is_kept = |&c: &char| c == ' ' || c == '-' || regex_syntax::is_word_character(c);
    title.to_lowercase().chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}

/// Splits off a closing `{#id}`, `{: #id }`, `{/* #id */}` or `[#id]`.
pub(super) fn explicit_id(title: &str) -> Option<(&str, &str)> {
    let (rest, attributes) = match title.trim_end().strip_suffix('}') {
        Some(open) => open.rsplit_once('{')?,
        None => title.trim_end().strip_suffix(']')?.rsplit_once('[')?,
    };
    let id = attributes.split([' ', ':']).find_map(|word| word.strip_prefix('#'))?;
    // `[#12]` cites an issue.
    id.contains(char::is_alphabetic).then(|| (rest.trim_end(), id.trim_end_matches(['*', '/'])))
}

fn alphanumerics(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

fn numbers(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect()
}

/// `text` in lower case, with each word that has exactly one known correction corrected.
fn corrected(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let correct = |word| match spelling::corrections(word)[..] {
        [only] if spelling::is_known_correction(word, only) => only,
        _ => word,
    };
    words.map(correct).collect::<Vec<_>>().join("-")
}
