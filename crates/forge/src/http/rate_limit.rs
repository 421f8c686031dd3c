//! How each forge says that its rate limit is reached, and for how long.

use jiff::fmt::rfc2822::DateTimeParser;

use super::Reply;

/// In milliseconds.
pub(super) const SECOND: i64 = 1000;

pub(super) fn is_rate_limit(reply: &Reply) -> bool {
    let says_so = || reply.message().to_lowercase().contains("rate limit");
    reply.status == 429
        || reply.status == 403
            && (reply.header("retry-after").is_some() || is_spent(reply) || says_so())
        || reply.status == 400 && is_limited_by_linear(reply)
}

pub(crate) fn is_limited_by_linear(reply: &Reply) -> bool {
    reply.graphql_errors().iter().any(|error| error["extensions"]["code"] == "RATELIMITED")
}

/// Linear has three budgets, and gives their times in milliseconds.
fn linear_reset(reply: &Reply) -> Option<i64> {
    let budgets = ["requests", "endpoint-requests", "complexity"].into_iter();
    let spent = budgets.filter(|it| quota(reply, &format!("{it}-remaining")) == Some(0));
    spent.filter_map(|it| quota(reply, &format!("{it}-reset"))).max()
}

fn is_spent(reply: &Reply) -> bool {
    quota(reply, "remaining") == Some(0)
}

fn quota(reply: &Reply, field: &str) -> Option<i64> {
    let header = |prefix| reply.header(&format!("{prefix}ratelimit-{field}"));
    header("x-").or_else(|| header(""))?.parse().ok()
}

/// The forge's times are measured against its own `Date`, since its clock may differ from ours.
pub(super) fn asked_pause(reply: &Reply, our_now: i64) -> Option<i64> {
    let date = |name| {
        let time = DateTimeParser::new().parse_timestamp(reply.header(name)?).ok()?;
        Some(time.as_millisecond())
    };
    let seconds = reply.header("retry-after").and_then(|text| text.parse::<i64>().ok());
    let reset = || Some(quota(reply, "reset").filter(|_| is_spent(reply))?.saturating_mul(SECOND));
    seconds.map(|seconds| seconds.saturating_mul(SECOND)).or_else(|| {
        let until = date("retry-after").or_else(reset).or_else(|| linear_reset(reply))?;
        Some(until.saturating_sub(date("date").unwrap_or(our_now)))
    })
}
