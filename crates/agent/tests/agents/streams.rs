//! Answers of shapes that the scripted model cannot give, written out event by event.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

use driveby_agent::{Backend, SessionEnd};
use driveby_testkit::Reply;
use serde_json::{Value, json};

use crate::support::{Bench, GO, done};

for_each_cli![a_go_after_a_no_go_is_no_verdict, a_go_that_ran_out_of_room_is_no_verdict];

/// The model sends these streams in turn, and then the last one for ever.
fn streaming(backend: Backend, streams: Vec<Vec<Value>>) -> Bench {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut bench = Bench::replying(backend, [Reply::CutOff]);
    bench.agent.upstream.as_mut().unwrap().base_url =
        format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, mut client) in listener.incoming().flatten().enumerate() {
            let mut request = BufReader::new(&client);
            let head = request.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty());
            let length = head
                .filter_map(|line| {
                    line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
                })
                .last();
            request.read_exact(&mut vec![0; length.unwrap()]).unwrap();
            let mut answer =
                "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n".to_owned();
            for event in &streams[number.min(streams.len() - 1)] {
                answer += &format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
            }
            client.write_all(answer.as_bytes()).unwrap();
        }
    });
    bench
}

/// One answer in several pieces, which is `whole` or ends at the limit on output.
fn saying(backend: &Backend, pieces: &[&str], whole: bool) -> Vec<Value> {
    if *backend == Backend::Codex {
        let message = |text| {
            let content = json!([{"type": "output_text", "text": text}]);
            json!({"type": "message", "role": "assistant", "content": content})
        };
        return response(pieces.iter().map(message), whole);
    }
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message =
        json!({"id": "m", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, text) in pieces.iter().enumerate() {
        let (block, delta) =
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}));
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let delta = json!({"stop_reason": if whole { "end_turn" } else { "max_tokens" }});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn response(items: impl IntoIterator<Item = Value>, whole: bool) -> Vec<Value> {
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    let mut response = json!({"id": "r", "model": "m", "usage": usage});
    if !whole {
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    let end = if whole { "response.completed" } else { "response.incomplete" };
    (items.into_iter().map(|item| json!({"type": "response.output_item.done", "item": item})))
        .chain([json!({"type": end, "response": response})])
        .collect()
}

fn a_go_after_a_no_go_is_no_verdict(backend: Backend) {
    let alone = streaming(backend.clone(), vec![saying(&backend, &[GO], true)]).review();
    assert!(done(&alone).is_ok());
    let both = saying(&backend, &[&GO.replace("GO", "NO-GO"), GO], true);
    assert!(done(&streaming(backend, vec![both]).review()).is_err());
}

fn a_go_that_ran_out_of_room_is_no_verdict(backend: Backend) {
    let mut bench = streaming(backend.clone(), vec![saying(&backend, &[GO], false)]);
    bench.agent.turns = 2;
    let session = bench.review();
    assert!(matches!(session.end, SessionEnd::Stopped(_)), "{session:?}");
}

/// This is how its default model edits, by way of a second program.
pub(crate) fn codex_edits_through_its_javascript_tool() {
    let patch = "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch";
    let input = format!("await tools.apply_patch({})", json!(patch));
    let call = json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": input});
    let streams = vec![response([call], true), saying(&Backend::Codex, &["Done."], true)];
    let bench = streaming(Backend::Codex, streams);
    let session = bench.fix();
    assert_eq!(done(&session), "Done.");
    assert_eq!(bench.read("new.txt"), "new\n");
    assert!(session.transcript.contains("add /driveby/checkout/new.txt"), "{}", session.transcript);
}
