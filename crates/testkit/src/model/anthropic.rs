//! Answers in the Messages protocol.

use serde_json::{Value, json};

use super::script::{Answer, Request, Turn, Usage};

pub(super) fn message(request: &Request, turn: &Turn, usage: Usage) -> Answer {
    let number = request.number;
    let (block, empty_block, delta, stop_reason) = match turn {
        Turn::Text(text) => (
            json!({"type": "text", "text": text}),
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Turn::Call { tool, input } => {
            let id = format!("toolu_{number}");
            (
                json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
                json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            )
        }
    };
    let message = |content: Value, stop_reason: Option<&str>, output: u64| {
        json!({
            "id": format!("msg_{number}"), "type": "message", "role": "assistant",
            "model": request.body["model"], "content": content,
            "stop_reason": stop_reason, "stop_sequence": null,
            "usage": {"input_tokens": usage.input, "output_tokens": output},
        })
    };
    let events = vec![
        json!({"type": "message_start", "message": message(json!([]), None, 1)}),
        json!({"type": "content_block_start", "index": 0, "content_block": empty_block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": {"output_tokens": usage.output},
        }),
        json!({"type": "message_stop"}),
    ];
    Answer { events, whole: message(json!([block]), Some(stop_reason), usage.output) }
}

pub(super) fn error(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}
