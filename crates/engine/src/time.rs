//! Lengths of time in seconds, and times as people read and write them.

use driveby_core::Timestamp;

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) fn rfc3339(Timestamp(seconds): Timestamp) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}

/// A date or a time. With no zone it is in UTC.
pub(crate) fn moment(text: &str) -> Option<Timestamp> {
    let mut forms = ["", "Z", "T00:00Z"].into_iter().map(|rest| format!("{text}{rest}"));
    let at: jiff::Timestamp = forms.find_map(|form| form.parse().ok())?;
    Some(Timestamp(at.as_second()))
}
