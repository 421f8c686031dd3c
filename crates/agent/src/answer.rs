//! What the answers in JSON have in common. Each error says what the agent did wrong.

use std::fmt;

use driveby_core::{Candidate, Concern};
use driveby_sandbox::Broker;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::NoVerdict;
use crate::session::remark;
use crate::transcript::Transcript;

/// A derived struct alone would also accept an array of its fields.
pub(crate) struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OnlyMaps<T>(std::marker::PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for OnlyMaps<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(OnlyMaps(std::marker::PhantomData)).map(Self)
    }
}

/// A verdict that was given and then changed may have been changed by what the agent read.
pub(crate) fn only_answer<T>(
    transcript: &Transcript,
    broker: &Broker,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, NoVerdict> {
    let answer = match transcript.earlier_words().any(|words| words.contains("\"verdict\"")) {
        true => Err("gave a verdict before its last message".into()),
        false => parse(&transcript.closing_words()),
    };
    answer.map_err(|what| NoVerdict(remark(&format!("it {what}"), broker)))
}

/// The object may stand alone or in one code fence.
pub(crate) fn one_object<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let json = without_fence(answer.trim_start_matches('\u{feff}').trim());
    if json.is_empty() {
        return Err("gave no answer".into());
    }
    let Object(answer) = serde_json::from_str(json)
        .map_err(|error| format!("did not answer with one JSON object as agreed: {error}"))?;
    Ok(answer)
}

fn without_fence(text: &str) -> &str {
    let fenced = || {
        let (language, body) = text.strip_prefix("```")?.strip_suffix("```")?.split_once('\n')?;
        let language = language.trim();
        (language.is_empty() || language.eq_ignore_ascii_case("json")).then(|| body.trim())
    };
    fenced().unwrap_or(text)
}

pub(crate) fn concern_named(name: &str) -> Result<Concern, String> {
    let known = Concern::ALL.into_iter().find(|concern| concern.name() == name);
    known.ok_or_else(|| format!("named the unknown concern {name:?}"))
}

pub(crate) fn shown_candidate(id: String, shown: &[Candidate]) -> Result<String, String> {
    match shown.iter().any(|candidate| candidate.id == id) {
        true => Ok(id),
        false => Err(format!("named the candidate {id:?}, which it was not shown")),
    }
}
