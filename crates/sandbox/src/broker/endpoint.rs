//! The calls that a broker passes on, and where to.

use super::Protocol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Endpoint {
    Messages,
    CountTokens,
    Responses,
    ChatCompletions,
}

impl Endpoint {
    /// `target` is a path with an optional query.
    pub(super) fn of(protocol: Protocol, method: &str, target: &str) -> Option<Self> {
        let path = target.split('?').next()?.strip_prefix("/v1")?;
        let offered = match protocol {
            Protocol::Anthropic => [Self::Messages, Self::CountTokens],
            Protocol::OpenAi => [Self::Responses, Self::ChatCompletions],
        };
        offered.into_iter().find(|endpoint| method == "POST" && endpoint.path() == path)
    }

    fn path(self) -> &'static str {
        match self {
            Self::Messages => "/messages",
            Self::CountTokens => "/messages/count_tokens",
            Self::Responses => "/responses",
            Self::ChatCompletions => "/chat/completions",
        }
    }

    /// Of the client's `target`, only the query `beta=true` is kept.
    pub(super) fn url(self, base_url: &str, target: &str) -> String {
        let (base, query) = base_url.trim().split_once('?').unwrap_or((base_url.trim(), ""));
        let base = base.trim_end_matches('/');
        let has_version = match self {
            Self::Messages | Self::CountTokens => base.ends_with("/v1"),
            Self::Responses | Self::ChatCompletions => base.matches('/').count() > 2,
        };
        let version = if has_version { "" } else { "/v1" };
        let beta = if target.ends_with("?beta=true") { "beta=true" } else { "" };
        let query = [query, beta].join("&");
        let url = format!("{base}{version}{}?{}", self.path(), query.trim_matches('&'));
        url.trim_end_matches('?').into()
    }

    /// The top-level fields that are forwarded. Gateways read routes, fallback models and even
    /// other base URLs from fields of their own, so an unknown one is dropped.
    pub(super) fn forwards(self, field: &str) -> bool {
        let common = ["model", "stream", "temperature", "top_p", "tools", "tool_choice"];
        let own: &[&str] = match self {
            Self::Messages | Self::CountTokens => &[
                "cache_control",
                "context_management",
                "max_tokens",
                "messages",
                "output_config",
                "output_format",
                "stop_sequences",
                "system",
                "thinking",
                "top_k",
            ],
            Self::Responses => &[
                "include",
                "input",
                "instructions",
                "max_output_tokens",
                "parallel_tool_calls",
                "prompt_cache_key",
                "reasoning",
                "text",
                "truncation",
            ],
            Self::ChatCompletions => &[
                "frequency_penalty",
                "max_completion_tokens",
                "max_tokens",
                "messages",
                "parallel_tool_calls",
                "presence_penalty",
                "prompt_cache_key",
                "reasoning_effort",
                "response_format",
                "seed",
                "stop",
                "verbosity",
            ],
        };
        common.contains(&field) || own.contains(&field)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_be_written_in_the_usual_ways() {
        for (endpoint, base, url) in [
            (Endpoint::Messages, "https://a.test/", "https://a.test/v1/messages"),
            (Endpoint::Messages, "https://a.test/v1", "https://a.test/v1/messages"),
            (Endpoint::Messages, "https://a.test/x", "https://a.test/x/v1/messages"),
            (Endpoint::Responses, "https://a.test", "https://a.test/v1/responses"),
            (Endpoint::Responses, "https://a.test/v1/", "https://a.test/v1/responses"),
            (Endpoint::Responses, "https://a.test/x?v=1", "https://a.test/x/responses?v=1"),
        ] {
            assert_eq!(endpoint.url(base, "/v1/any?key=theirs"), url);
        }
        let beta = Endpoint::Messages.url("https://a.test", "/v1/messages?beta=true");
        assert_eq!(beta, "https://a.test/v1/messages?beta=true");
    }
}
