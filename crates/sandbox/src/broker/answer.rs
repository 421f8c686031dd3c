//! What a provider's answer says about its cost and about the provider's health.

use driveby_core::Tokens;
use serde_json::Value;

/// Providers and gateways report an empty account with a 400 too.
const QUOTA_PHRASES: [&str; 7] = [
    "api usage limits",
    "billing_error",
    "billing_hard_limit",
    "budget has been exceeded",
    "budget_exceeded",
    "credit balance",
    "insufficient_quota",
];

/// The types and codes of errors in a stream that the request itself caused.
const REQUEST_FAULTS: [&str; 4] =
    ["context_length_exceeded", "invalid_prompt", "invalid_request_error", "request_too_large"];

const MAX_MESSAGE_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// The request is at fault, and the client should hear why.
    Ordinary,
    Passing,
    Lasting,
}

impl Failure {
    pub(super) fn of_status(status: u16, body: &str) -> Self {
        match status {
            _ if is_about_quota(body) => Self::Lasting,
            408 | 429 | 500.. => Self::Passing,
            ..=399 | 401..=403 | 407 => Self::Lasting,
            _ => Self::Ordinary,
        }
    }

    pub(super) fn of_event(error: &Value) -> Self {
        let is_fault = |field: &str| REQUEST_FAULTS.iter().any(|fault| error[field] == *fault);
        if is_about_quota(&error.to_string()) {
            Self::Lasting
        } else if is_fault("type") || is_fault("code") {
            Self::Ordinary
        } else {
            Self::Passing
        }
    }
}

fn is_about_quota(text: &str) -> bool {
    let text = text.to_lowercase();
    QUOTA_PHRASES.iter().any(|phrase| text.contains(phrase))
}

/// An error's message, as one short line.
pub(super) fn summary(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let message = json["error"]["message"].as_str().or(json["message"].as_str()).unwrap_or(body);
    let line = message.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    line.take(MAX_MESSAGE_CHARS).collect()
}

/// Follows the events of one stream, or takes a whole answer as a single event.
#[derive(Default)]
pub(super) struct Meter {
    pub model: Option<String>,
    pub error: Option<Value>,
    /// The last event has been seen.
    pub complete: bool,
    /// Uncached, written to the cache, and read from it. Only Anthropic counts them apart.
    input: [u64; 3],
    output: Option<u64>,
}

impl Meter {
    /// `data` is what follows `data:` in a stream.
    pub(super) fn observe(&mut self, data: &str) {
        self.complete |= data.trim() == "[DONE]";
        let Ok(event) = serde_json::from_str::<Value>(data) else { return };
        let kind = event["type"].as_str().unwrap_or_default();
        let wrapped = [&event["message"], &event["response"]].into_iter().find(|v| v.is_object());
        let answer = wrapped.unwrap_or(&event);
        if let Some(model) = answer["model"].as_str().filter(|model| !model.is_empty()) {
            self.model = Some(model.into());
        }
        let count = |names: &[&str]| names.iter().find_map(|name| answer["usage"][name].as_u64());
        let input = [
            count(&["input_tokens", "prompt_tokens"]),
            count(&["cache_creation_input_tokens"]),
            count(&["cache_read_input_tokens"]),
        ];
        for (known, reported) in self.input.iter_mut().zip(input) {
            *known = reported.unwrap_or(0).max(*known);
        }
        // The count at the start of a message is a placeholder.
        if kind != "message_start" {
            self.output = self.output.max(count(&["output_tokens", "completion_tokens"]));
        }
        if !answer["error"].is_null() {
            self.error = Some(answer["error"].clone());
        } else if matches!(kind, "error" | "response.failed") {
            self.error = Some(event.clone());
        }
        self.complete |= self.error.is_some()
            || matches!(kind, "message_stop" | "response.completed" | "response.incomplete");
    }

    /// Every real call has some input, so none means that the usage was not reported.
    pub(super) fn usage(&self) -> Option<Tokens> {
        let input = self.input.into_iter().fold(0, u64::saturating_add);
        Some(Tokens { input, output: self.output? }).filter(|_| input > 0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_input_counts_once() {
        let mut meter = Meter::default();
        let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": 1});
        meter.observe(&json!({"type": "message_start", "message": {"usage": usage}}).to_string());
        assert_eq!(meter.usage(), None);
        meter.observe(
            r#"{"type": "message_delta", "usage": {"input_tokens": 1, "output_tokens": 7}}"#,
        );
        assert_eq!(meter.usage(), Some(Tokens { input: 21, output: 7 }));

        let mut meter = Meter::default();
        let details = json!({"cached_tokens": 20});
        let usage =
            json!({"input_tokens": 21, "input_tokens_details": details, "output_tokens": 7});
        meter.observe(&json!({"error": null, "usage": usage}).to_string());
        assert_eq!((meter.usage(), meter.error), (Some(Tokens { input: 21, output: 7 }), None));
    }

    #[test]
    fn only_the_providers_own_trouble_is_an_outage() {
        assert_eq!(Failure::of_status(400, "prompt is too long"), Failure::Ordinary);
        assert_eq!(Failure::of_status(400, "Your Credit Balance is too low"), Failure::Lasting);
        assert_eq!(Failure::of_status(429, "insufficient_quota"), Failure::Lasting);
        assert_eq!(Failure::of_status(429, "slow down"), Failure::Passing);
        assert_eq!(Failure::of_event(&json!({"type": "overloaded_error"})), Failure::Passing);
        assert_eq!(
            Failure::of_event(&json!({"code": "context_length_exceeded"})),
            Failure::Ordinary
        );
    }
}
