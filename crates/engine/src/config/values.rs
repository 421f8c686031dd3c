//! Values that both config files use.

use std::num::NonZeroU32;
use std::time::Duration;

use driveby_core::Limits;
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer};

const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number, or one with a unit such as \"10m\" or \"8GiB\""
)]
enum Quantity {
    Plain(u64),
    WithUnit(String),
}

/// Seconds, or text such as `90s` or `1h 30m`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeout(pub Duration);

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let duration = match Quantity::deserialize(from)? {
            Quantity::Plain(seconds) => Some(Duration::from_secs(seconds)),
            Quantity::WithUnit(text) => (text.trim().to_lowercase().parse().ok())
                .and_then(|signed: jiff::SignedDuration| signed.try_into().ok()),
        };
        let valid = duration.filter(|duration| !duration.is_zero() && *duration <= MAX_TIMEOUT);
        valid
            .map(Self)
            .ok_or_else(|| D::Error::custom("expected a time up to 24h, such as \"10m\""))
    }
}

/// Bytes, or text such as `512MiB`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size(pub u64);

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes = match Quantity::deserialize(from)? {
            Quantity::Plain(bytes) => Some(bytes),
            Quantity::WithUnit(text) => text.trim().parse().ok().map(|bytesize::ByteSize(n)| n),
        };
        let valid = bytes.filter(|bytes| *bytes > 0);
        valid.map(Self).ok_or_else(|| D::Error::custom("expected a size such as \"8GiB\""))
    }
}

/// One of an enum's names, in any letter case.
pub(super) fn in_any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<T, D::Error> {
    T::deserialize(String::deserialize(from)?.trim().to_lowercase().into_deserializer())
}

pub(super) fn some_in_any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Option<T>, D::Error> {
    in_any_case(from).map(Some)
}

/// A shell command that is not blank. A file's CRLF line ends are no part of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Script(pub String);

impl TryFrom<String> for Script {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("the command is empty"),
            text if text.contains('\0') => Err("the command holds a NUL"),
            text => Ok(Self(text.replace("\r\n", "\n"))),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u32")]
struct BatchSize(u32);

impl TryFrom<u32> for BatchSize {
    type Error = String;

    fn try_from(size: u32) -> Result<Self, String> {
        let most = Limits::MAX_BATCH_SIZE;
        (1..=most).contains(&size).then_some(Self(size)).ok_or(format!("expected 1 to {most}"))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitsTable {
    open_proposals: Option<u32>,
    batch_size: Option<BatchSize>,
    nominator_per_hour: Option<NonZeroU32>,
    repo_per_hour: Option<NonZeroU32>,
    attempts: Option<NonZeroU32>,
    rounds: Option<NonZeroU32>,
}

impl LimitsTable {
    pub(super) fn over(self, unset: Limits) -> Limits {
        let or = |set: Option<NonZeroU32>, unset| set.map_or(unset, NonZeroU32::get);
        Limits {
            open_proposals: self.open_proposals.unwrap_or(unset.open_proposals),
            batch_size: self.batch_size.map_or(unset.batch_size, |BatchSize(size)| size),
            nominator_per_hour: or(self.nominator_per_hour, unset.nominator_per_hour),
            repo_per_hour: or(self.repo_per_hour, unset.repo_per_hour),
            attempts: or(self.attempts, unset.attempts),
            rounds: or(self.rounds, unset.rounds),
        }
    }
}
