//! Times as people type them.

use driveby_core::Timestamp;

use crate::config::Delay;
use crate::time::{moment, rfc3339};
use crate::{Code, Error, Result};

/// A time that was read off another clock may be ahead of ours by so many seconds.
const SKEW_SECONDS: i64 = 300;

pub(super) fn length(option: &str, text: &str) -> Result<Delay> {
    Delay::parse(text).filter(|delay| delay.0 > 0).ok_or_else(|| {
        let message = format!("{option} {text:?} is no length of time");
        Error::new(Code::Usage, message, "give a second or more, with a unit: 30s, 10m or 2h")
    })
}

/// `None` for `now`. With no zone it is in UTC, and with no date it is today's.
pub(super) fn since(text: &str, now: Timestamp) -> Result<Option<Timestamp>> {
    let hint = "give `now`, a date such as 2027-01-31, or a time such as 2027-01-31T14:00+01:00; \
                with no zone it is in UTC";
    let text = text.trim();
    if text.eq_ignore_ascii_case("now") {
        return Ok(None);
    }
    let today_at =
        || moment(&format!("{}T{text}", rfc3339(now).get(..10)?)).filter(|_| text.contains(':'));
    let message = match moment(text).or_else(today_at) {
        Some(at) if at.0 <= now.0 + SKEW_SECONDS => return Ok(Some(at)),
        Some(at) => format!("--since {} is in the future", rfc3339(at)),
        None => format!("--since {text:?} is no date or time"),
    };
    Err(Error::new(Code::Usage, message, hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_is_a_date_or_a_time_with_or_without_a_zone() {
        let read = |text| since(text, Timestamp(86_400 + 7200)).map(|at| at.map(|at| at.0));
        assert_eq!(read(" NOW\r"), Ok(None));
        assert_eq!(read("1970-01-02"), Ok(Some(86_400)));
        for text in [
            "1970-01-02T01:00",
            "1970-01-02 01:00:00",
            "1970-01-02t01:00:00.5z",
            "1970-01-02T03:00+02:00",
            "01:00",
            "01:00Z",
            "03:00+02:00",
        ] {
            assert_eq!(read(text), Ok(Some(90_000)), "{text}");
        }
        for text in ["", "12", "soon", "1970-02-30", "1970-01-03", "25:00"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
