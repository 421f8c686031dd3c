//! Values that both config files use.

use std::path::{Path, PathBuf};
use std::time::Duration;

use driveby_core::Timestamp;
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

/// Seconds, or text such as `30m` or `2 weeks`. It may be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Delay(pub u32);

impl Delay {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let span: jiff::Span = text.trim().to_lowercase().parse().ok()?;
        let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        duration.as_secs().try_into().ok().map(Self)
    }

    pub(crate) fn has_passed(self, since: Timestamp, now: Timestamp) -> bool {
        now >= self.after(since)
    }

    /// For what is done again and again. A clock that was once far ahead must not stop it until it
    /// is there again.
    pub(crate) fn is_due(self, last: Timestamp, now: Timestamp) -> bool {
        self.has_passed(last, now) || self.after(now) < last
    }

    pub(crate) fn after(self, start: Timestamp) -> Timestamp {
        Timestamp(start.0.saturating_add(self.0.into()))
    }
}

impl<'de> Deserialize<'de> for Delay {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let delay = match Quantity::deserialize(from)? {
            Quantity::Plain(seconds) => seconds.try_into().ok().map(Self),
            Quantity::WithUnit(text) => Self::parse(&text),
        };
        delay.ok_or_else(|| D::Error::custom("expected a time such as \"30m\" or \"14d\""))
    }
}

/// In its largest unit, rounded down.
impl std::fmt::Display for Delay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let units = [(24 * 3600, "day"), (3600, "hour"), (60, "minute")];
        let (size, unit) =
            units.into_iter().find(|(size, _)| self.0 >= *size).unwrap_or((1, "second"));
        let count = self.0 / size;
        write!(f, "{count} {unit}{}", if count == 1 { "" } else { "s" })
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

pub(crate) fn with_home_expanded(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below), Some(user_home)) => user_home.join(below),
        _ => path.into(),
    }
}

pub(super) fn path<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    Ok(with_home_expanded(&PathBuf::deserialize(from)?))
}

pub(super) fn some_path<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
    path(from).map(Some)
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

/// In seconds. `None` is off.
pub(super) fn interval<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    let text = match toml::Value::deserialize(from)? {
        toml::Value::Boolean(false) => return Ok(None),
        toml::Value::String(text) => text.trim().to_lowercase(),
        _ => String::new(),
    };
    if text == "off" {
        return Ok(None);
    }
    let seconds = Delay::parse(&text).map(|delay| i64::from(delay.0)).filter(|it| *it > 0);
    seconds
        .map(Some)
        .ok_or(D::Error::custom("expected a time such as \"7d\" or \"12h\", or \"off\""))
}
