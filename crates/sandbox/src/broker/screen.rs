//! Finding whatever would make the provider act, fetch or remember on a job's behalf.

use serde_json::{Map, Value};

/// Top-level fields that are refused rather than dropped, since the client relies on them.
const REFUSED_FIELDS: [&str; 9] = [
    "background",
    "container",
    "conversation",
    "mcp_servers",
    "plugins",
    "previous_response_id",
    "prompt",
    "store",
    "web_search_options",
];

/// How the types of hosted tools, their calls and their results begin.
const HOSTED_TYPES: [&str; 13] = [
    "advisor",
    "bash_code_execution",
    "code_execution",
    "code_interpreter",
    "container",
    "file_search",
    "image_generation",
    "item_reference",
    "mcp",
    "server_tool",
    "text_editor_code_execution",
    "web_fetch",
    "web_search",
];

/// Schemas, and the input of a client's own tool. A provider reads these only as text.
const OPAQUE_FIELDS: [&str; 7] = [
    "arguments",
    "input",
    "input_examples",
    "input_schema",
    "output_schema",
    "parameters",
    "schema",
];

/// Counts the request's images, or says what in it is not allowed.
pub(super) fn screen(body: &Map<String, Value>) -> Result<u64, String> {
    let mut images = 0;
    for (name, value) in body {
        let unset =
            value.is_null() || value == false || value.as_array().is_some_and(Vec::is_empty);
        match name.as_str() {
            _ if unset => {}
            name if REFUSED_FIELDS.contains(&name) => return Err(format!("`{name}`")),
            "tools" => screen_tools(value)?,
            "context_management" => screen_context_edits(value)?,
            "input" if value.as_array().is_some_and(|items| items.iter().any(is_bare_id)) => {
                return Err("a reference to a stored item".into());
            }
            "input" | "instructions" | "messages" | "system" | "tool_choice" => {
                screen_content(value, &mut images)?;
            }
            _ => {}
        }
    }
    Ok(images)
}

fn is_bare_id(item: &Value) -> bool {
    item["type"].is_null() && item["role"].is_null()
}

/// Only tools that the client runs itself are allowed.
fn screen_tools(tools: &Value) -> Result<(), String> {
    for tool in tools.as_array().ok_or("`tools` that is not a list")? {
        let is_dated = |kind: &str, name: &str| {
            kind.strip_prefix(name).is_some_and(|date| date.parse::<u32>().is_ok())
        };
        let on_client = match tool["type"].as_str() {
            None => tool["type"].is_null() && tool["input_schema"].is_object(),
            Some("custom" | "function" | "local_shell" | "apply_patch") => true,
            Some("namespace") => screen_tools(&tool["tools"]).map(|()| true)?,
            Some("tool_search") => tool["execution"] == "client",
            Some("shell") => tool["environment"]["type"] == "local",
            Some(kind) => is_dated(kind, "bash_") || is_dated(kind, "text_editor_"),
        };
        if !on_client {
            return Err(format!("the provider-side tool {}", tool["type"]));
        }
    }
    Ok(())
}

/// Any edit but clearing makes the provider run the model again, beyond what was reserved.
fn screen_context_edits(management: &Value) -> Result<(), String> {
    let clears = |edit: &Value| edit["type"].as_str().is_some_and(|t| t.starts_with("clear_"));
    match management["edits"].as_array() {
        Some(edits) if edits.iter().all(clears) => Ok(()),
        _ => Err("provider-side compaction".into()),
    }
}

fn screen_content(content: &Value, images: &mut u64) -> Result<(), String> {
    let fields = match content {
        Value::Array(items) => return items.iter().try_for_each(|i| screen_content(i, images)),
        Value::Object(fields) => fields,
        _ => return Ok(()),
    };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let name = name.to_ascii_lowercase();
        match (name.as_str(), value.as_str()) {
            ("tools", _) => screen_tools(value)?,
            // A tool that is added in the middle of a conversation.
            ("definition", None) => screen_tools(&Value::Array(vec![value.clone()]))?,
            ("type", Some("image" | "input_image" | "image_url")) => *images += 1,
            ("type", Some(kind)) if HOSTED_TYPES.iter().any(|hosted| kind.starts_with(hosted)) => {
                return Err(format!("the provider-side tool {value}"));
            }
            (name, Some(url)) if name.ends_with("url") && !url.starts_with("data:image/") => {
                return Err("content that the provider would fetch from a URL".into());
            }
            ("file_id", _) => return Err("a file that the provider stores".into()),
            // The size of a PDF or a recording does not bound its cost.
            ("file_data" | "input_audio" | "audio", _) => return Err("an attached file".into()),
            ("media_type", Some(kind)) if !kind.starts_with("image/") && kind != "text/plain" => {
                return Err("an attached file".into());
            }
            (name, _) if OPAQUE_FIELDS.contains(&name) => {}
            _ => screen_content(value, images)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn screened(body: &Value) -> Result<u64, String> {
        screen(body.as_object().unwrap())
    }

    fn saying(block: Value) -> Value {
        json!({"messages": [{"role": "user", "content": [block]}]})
    }

    #[test]
    fn the_provider_may_not_act_fetch_or_remember() {
        let image = json!({"type": "image", "source": {"type": "url", "url": "https://a.test"}});
        let pdf = json!({"type": "base64", "media_type": "application/pdf", "data": ""});
        let nested = json!({"type": "namespace", "tools": [{"type": "not_yet_invented"}]});
        for body in [
            json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
            json!({"tools": [{"type": "bash_code_execution"}]}),
            json!({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}),
            json!({"tools": [{"type": "tool_search"}]}),
            json!({"tools": [{"googleSearch": {}}]}),
            json!({"tools": {"type": "mcp"}}),
            json!({"tool_choice": {"type": "web_search_preview"}}),
            json!({"input": [{"type": "additional_tools", "tools": [nested]}]}),
            json!({"input": [{"type": "item_reference", "id": "x"}]}),
            json!({"input": [{"id": "x"}]}),
            json!({"mcp_servers": [{"url": "https://a.test"}]}),
            json!({"container": "x"}),
            json!({"background": true}),
            json!({"store": true}),
            json!({"previous_response_id": "x"}),
            json!({"web_search_options": {}}),
            json!({"context_management": {"edits": [{"type": "compact_20260112"}]}}),
            saying(json!({"tool": {"definition": {"type": "not_yet_invented"}}})),
            saying(json!({"type": "tool_result", "content": [image]})),
            saying(json!({"type": "document", "source": {"type": "file", "file_id": "x"}})),
            saying(json!({"type": "document", "source": pdf})),
            saying(json!({"type": "image_url", "image_url": {"url": "https://a.test"}})),
            saying(json!({"type": "input_image", "image_url": "https://a.test"})),
            saying(json!({"type": "input_file", "file_url": "https://a.test"})),
        ] {
            assert!(screened(&body).is_err(), "{body}");
        }
    }

    #[test]
    fn the_same_words_are_harmless_as_data() {
        let words = json!({"type": "web_search", "url": "https://a.test", "tools": 1});
        for body in [
            json!({"tools": [{"name": "web_search", "input_schema": words}]}),
            json!({"store": false, "mcp_servers": [], "previous_response_id": null}),
            json!({"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}}),
            saying(json!({"type": "tool_use", "input": words})),
            saying(json!({"type": "text", "text": words.to_string()})),
        ] {
            assert_eq!(screened(&body), Ok(0), "{body}");
        }
        let inline = json!({"type": "input_image", "image_url": "data:image/png;base64,AA"});
        assert_eq!(screened(&saying(inline)), Ok(1));
    }
}
