//! Answers in the Responses and Chat Completions protocols.

use serde_json::{Value, json};

use super::script::{Answer, Request, Turn, Usage};

pub(super) fn response(request: &Request, turn: &Turn, usage: Usage) -> Answer {
    let (number, model) = (request.number, &request.body["model"]);
    let item = match turn {
        Turn::Text(text) => json!({
            "type": "message", "id": format!("msg_{number}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Turn::Call { tool, input } => {
            let mut call = json!({
                "type": "function_call", "call_id": format!("call_{number}"),
                "name": tool, "arguments": input.to_string(),
            });
            // Codex wants `mcp__SERVER__TOOL` in two parts.
            if let Some((server, name)) = tool.rsplit_once("__") {
                (call["namespace"], call["name"]) = (server.into(), name.into());
            }
            call
        }
    };
    let id = format!("resp_{number}");
    let whole = json!({
        "id": id, "object": "response", "model": model, "status": "completed", "error": null,
        "output": [item],
        "usage": {
            "input_tokens": usage.input, "output_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
        },
    });
    let events = vec![
        json!({"type": "response.created", "response": {"id": id, "model": model, "usage": null}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ];
    Answer { events, whole }
}

pub(super) fn failed_response(code: &str) -> Value {
    json!({"type": "response.failed", "response": {"error": {"code": code, "message": code}}})
}

pub(super) fn chat_completion(request: &Request, turn: &Turn, usage: Usage) -> Answer {
    let (message, reason) = match turn {
        Turn::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Turn::Call { tool, input } => {
            let call = json!({
                "index": 0, "id": format!("call_{}", request.number), "type": "function",
                "function": {"name": tool, "arguments": input.to_string()},
            });
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let usage = json!({"prompt_tokens": usage.input, "completion_tokens": usage.output});
    let part = |object: &str, choices: Value, usage: &Value| {
        json!({
            "id": format!("chatcmpl-{}", request.number), "object": object,
            "model": request.body["model"], "choices": choices, "usage": usage,
        })
    };
    let chunk = "chat.completion.chunk";
    let delta = json!([{"index": 0, "delta": message, "finish_reason": reason}]);
    let mut events = vec![part(chunk, delta, &Value::Null)];
    if request.body["stream_options"]["include_usage"] == true {
        events.push(part(chunk, json!([]), &usage));
    }
    events.push(json!("[DONE]"));
    let choices = json!([{"index": 0, "message": message, "finish_reason": reason}]);
    Answer { events, whole: part("chat.completion", choices, &usage) }
}
