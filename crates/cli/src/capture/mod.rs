//! `gossip` and `driveby gossip`. Both binaries hold this module, so it uses only the spool.

pub(crate) mod courier;
mod request;

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write, stderr, stdin, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use driveby_spool::{Body, Captured, MAX_LINE_CHARS, OneLine, Origin, Place, Spool, capture};
use request::{Action, Request};
use serde_json::{Value, json};

const MAX_STDIN_BYTES: usize = 256 << 10;
pub(crate) const BAD_INPUT_OR_FAULT: u8 = 2;
const HELP: &str = "\
Say in one line what got in your way

Usage: gossip [--json] [-C DIR] TEXT...
       COMMAND | gossip
       gossip --flush

The repository, commit, agent, session, host and time are recorded with it, and secrets are
redacted. Words that look like options are text; after `--`, all are.

Options:
      --flush    Send what is spooled to DRIVEBY_URL, waiting up to two seconds
      --json     Print one JSON document
  -C <DIR>       Run as if started in DIR
  -h, --help     Print help
  -V, --version  Print version
";

pub(crate) struct Answer {
    pub json: Value,
    text: String,
}

pub(crate) struct Failure {
    code: &'static str,
    pub message: String,
    pub hint: &'static str,
}

fn usage(message: impl Into<String>, hint: &'static str) -> Failure {
    Failure { code: "usage", message: message.into(), hint }
}

/// Write errors are dropped: a reader that has gone away wants nothing more.
pub(crate) fn run(args: Vec<OsString>) -> ExitCode {
    let Request { json, dir, action } = Request::parse(&args);
    let outcome = answer(action, dir);
    let document = |value: &Value| stdout().write_all(format!("{value:#}\n").as_bytes());
    let _ = match &outcome {
        Ok(answer) if json => document(&answer.json),
        Ok(answer) => stdout().write_all(answer.text.as_bytes()),
        Err(Failure { code, message, hint }) if json => {
            document(&json!({ "error": { "code": code, "message": message, "hint": hint } }))
        }
        Err(Failure { message, hint, .. }) => writeln!(stderr(), "Error: {message}\nHint: {hint}"),
    };
    if outcome.is_ok() { ExitCode::SUCCESS } else { BAD_INPUT_OR_FAULT.into() }
}

fn answer(action: Action, dir: Option<PathBuf>) -> Result<Answer, Failure> {
    let version = env!("CARGO_PKG_VERSION");
    let dir = dir.unwrap_or_else(|| std::env::current_dir().unwrap_or_else(|_| "/".into()));
    if !dir.is_dir() {
        let hint = "pass one that exists with -C DIR; text that begins with -C goes after `--`";
        return Err(usage(format!("there is no directory {dir:?}"), hint));
    }
    match action {
        Action::Say(typed) => say(&typed, Origin::from_environment(&dir)),
        Action::SayStdin => say(&piped()?, Origin::from_environment(&dir)),
        Action::Flush if courier::has_a_server() => Ok(flush_to_the_server(&dir)),
        Action::Flush => Ok(flush(&dir)),
        Action::Help => Ok(Answer { json: json!({ "help": HELP }), text: HELP.into() }),
        Action::Version => {
            Ok(Answer { json: json!({ "version": version }), text: format!("gossip {version}\n") })
        }
        Action::MissingDir => Err(usage("-C needs a directory", "see `gossip --help`")),
    }
}

fn piped() -> Result<String, Failure> {
    let mut bytes = Vec::new();
    if !stdin().is_terminal() {
        let read = stdin().take(MAX_STDIN_BYTES as u64).read_to_end(&mut bytes);
        let hint = "give the text as arguments";
        read.map_err(|cause| usage(format!("cannot read standard input: {cause}"), hint))?;
    }
    // Read as bytes, UTF-16 would keep its secrets from being recognised.
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    Ok(match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        bytes => String::from_utf8_lossy(bytes).into_owned(),
    })
}

pub(crate) fn say(typed: &str, origin: Origin) -> Result<Answer, Failure> {
    let hint = "say what got in your way: gossip \"flake check ate 40 minutes again\"";
    let line = OneLine::said_here(typed).ok_or_else(|| usage("there is no text", hint))?;
    let here = origin.dir.clone();
    let captured = capture(origin, Body::Gossip(line.text.clone()));
    let captured = captured.map_err(|cause| Failure {
        code: "fault",
        message: cause.to_string(),
        hint: "nothing was stored; set DRIVEBY_HOME or TMPDIR to a directory that you can write",
    })?;
    if let Captured::Spooled { place, .. } = &captured {
        courier::send_later(&here, place);
    }
    let (id, place, mut text) = match captured {
        Captured::Ignored => (None, None, "Not recorded: this is driveby's own agent.\n".into()),
        Captured::Spooled { id, place: Place::Home, .. } => {
            (Some(id), Some("home"), "Noted.\n".to_owned())
        }
        Captured::Spooled { id, place, dir } => {
            let name = if place == Place::Temp { "temp" } else { "workspace" };
            (Some(id), Some(name), format!("Noted in {dir:?}, as the home cannot be written.\n"))
        }
    };
    if line.was_redacted {
        text.push_str("What looked like a secret was redacted.\n");
    }
    if line.was_cut {
        text.push_str(&format!("The text was cut to {MAX_LINE_CHARS} characters.\n"));
    }
    let json = json!({
        "id": id,
        "spool": place,
        "text": line.text,
        "cut": line.was_cut,
        "redacted": line.was_redacted,
    });
    Ok(Answer { json, text })
}

fn flush(dir: &Path) -> Answer {
    let spools = Spool::from_environment().backlog(dir);
    let waiting: usize = spools.iter().map(|spool| spool.waiting).sum();
    let mut text = match waiting {
        0 => "Nothing is spooled.\n".into(),
        _ => format!("Nothing to send: `driveby run` takes in the {waiting} spooled here.\n"),
    };
    for spool in spools.iter().filter(|spool| spool.waiting + spool.set_aside > 0) {
        let (dir, waiting, set_aside) = (&spool.dir, spool.waiting, spool.set_aside);
        text.push_str(&format!("  {dir:?}: {waiting} waiting, {set_aside} set aside\n"));
    }
    Answer { json: json!({ "sent": 0, "spooled": waiting, "spools": spools }), text }
}

/// What could not be sent is not lost, so that is no failure.
fn flush_to_the_server(dir: &Path) -> Answer {
    let before = courier::waiting(dir);
    let news = if before == 0 { Ok(Value::Null) } else { courier::send_now(dir) };
    let error = news.map(|news| news["error"].clone()).unwrap_or_else(|message| {
        json!({ "code": "unavailable", "message": message, "hint": "run `driveby doctor`" })
    });
    let (spools, waiting) = (Spool::from_environment().backlog(dir), courier::waiting(dir));
    let set_aside: usize = spools.iter().map(|spool| spool.set_aside).sum();
    let sent = before.saturating_sub(waiting);
    let mut text = match (sent, waiting) {
        (0, 0) => "Nothing is spooled.\n".into(),
        (_, 0) => format!("Sent {sent}.\n"),
        _ => format!("Sent {sent}; {waiting} still spooled.\n"),
    };
    if let (Some(message), Some(hint)) = (error["message"].as_str(), error["hint"].as_str()) {
        text.push_str(&format!("Reason: {message}\nHint: {hint}\n"));
    }
    if set_aside > 0 {
        text.push_str(&format!("{set_aside} set aside; `driveby doctor` says where.\n"));
    }
    let json = json!({ "sent": sent, "spooled": waiting, "spools": spools, "trouble": error });
    Answer { json, text }
}
