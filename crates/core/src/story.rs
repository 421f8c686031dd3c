//! A defect that is known only by what someone said of it, and what agents make of that.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentRun, Check, Concern, Location, Patch};

/// What a tester said. All of it is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Story {
    pub title: String,
    pub body: String,
    /// Oldest first.
    pub replies: Vec<String>,
}

impl Story {
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        [&self.title, &self.body].into_iter().chain(&self.replies).map(String::as_str)
    }
}

/// An open issue or a known finding that a story may repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// Chosen by the caller, and different for each candidate.
    pub id: String,
    pub title: String,
    pub excerpt: String,
}

/// A screenshot.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Image {
    pub media_type: MediaType,
    #[serde(with = "crate::patch::as_base64")]
    #[schemars(with = "String")]
    pub bytes: Vec<u8>,
}

impl Image {
    /// `None` unless the bytes start as a picture that models can read. A name or a header has no say.
    pub fn recognise(bytes: Vec<u8>) -> Option<Self> {
        let media_type = match bytes[..] {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => MediaType::Png,
            [0xff, 0xd8, 0xff, ..] => MediaType::Jpeg,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => MediaType::Gif,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => MediaType::Webp,
            _ => return None,
        };
        Some(Self { media_type, bytes })
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({:?}, {} bytes)", self.media_type, self.bytes.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MediaType {
    Png,
    Jpeg,
    Gif,
    Webp,
}

impl MediaType {
    /// What follows `image/`, which serves as a file's extension too.
    pub fn subtype(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Gif => "gif",
            Self::Webp => "webp",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Triage {
    pub verdict: TriageVerdict,
    /// The triager's own words, redacted and short.
    pub reason: String,
    pub run: AgentRun,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TriageVerdict {
    AutoFix {
        test_is_defect: bool,
    },
    Investigate,
    Hold {
        concern: Concern,
    },
    /// `of` is the id of a [`Candidate`] that the triager was shown.
    Duplicate {
        of: String,
    },
}

impl TriageVerdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::AutoFix { .. } => "AUTO-FIX",
            Self::Investigate => "INVESTIGATE",
            Self::Hold { .. } => "HOLD",
            Self::Duplicate { .. } => "DUP",
        }
    }
}

/// Its texts are the investigator's own words, redacted and short.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Investigation {
    pub repro: String,
    pub root_cause: String,
    pub proposed_fix: String,
    /// A line of the base commit. There is always one beside [`Evidence::Failing`].
    pub location: Option<Location>,
    pub evidence: Evidence,
    /// With none, the fix is AUTO-FIX material.
    pub concern: Option<Concern>,
    /// Only ever true where the location is in a test file.
    pub test_is_defect: bool,
    /// The id of a [`Candidate`] that the investigator was shown.
    pub same_cause_as: Option<String>,
    /// Screenshots that the investigator did not get, for their number or size.
    pub images_left_out: usize,
    /// With the tokens of all its rounds.
    pub run: AgentRun,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Evidence {
    /// `check` failed once on the base commit with only `test` applied. `output` is redacted.
    Failing { check: Check, test: Option<Patch>, output: String },
    /// The investigation is a diagnosis and no more. `why` holds none of a check's output.
    NoCheck { why: String },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_known_by_its_first_bytes() {
        let kind = |bytes: &[u8]| Image::recognise(bytes.into()).map(|image| image.media_type);
        assert_eq!(kind(b"\x89PNG\r\n\x1a\n...."), Some(MediaType::Png));
        assert_eq!(kind(b"\xff\xd8\xff\xe0"), Some(MediaType::Jpeg));
        assert_eq!(kind(b"GIF87a"), Some(MediaType::Gif));
        assert_eq!(kind(b"RIFF\0\0\0\0WEBPVP8L"), Some(MediaType::Webp));
        for other in [&b""[..], b"\x89PNG", b"RIFF\0\0\0\0WAVE", b"<svg/>", b"<html>Sign in"] {
            assert_eq!(kind(other), None);
        }
    }
}
