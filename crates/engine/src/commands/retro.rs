//! `driveby retro`.

use std::path::{Path, PathBuf};

use driveby_agent::retro::Unminable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::now;
use crate::retro::{self, RetroReport, Sitting, Skipped};
use crate::{Caller, Code, Command, Engine, Error, Result};

const WHERE_THEY_ARE: &str =
    "Claude Code keeps its transcripts in ~/.claude/projects, and Codex in ~/.codex/sessions";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Retro {
    /// Files or directories. With none, what the session-end hook has queued.
    pub transcripts: Vec<PathBuf>,
}

impl Command for Retro {
    type Response = RetroReport;

    fn execute(self, engine: &Engine, caller: &Caller) -> Result<RetroReport> {
        engine.config()?;
        let mut report = RetroReport::default();
        if let Some(server) = engine.server()?.filter(|_| self.transcripts.is_empty()) {
            // With nothing queued, it still tells whether the server can be reached.
            engine.dispatch(super::WhoAmI, caller)?;
            let mut sender = crate::client::Sender::new(engine, server, None);
            return sender.pass(&caller.dir).map(|()| sender.mined);
        }
        if self.transcripts.is_empty() {
            crate::gossip::deliver(engine, Some(&caller.dir))?;
            while retro::mine_some_of_the_queue(engine, &mut report)? {}
        }
        // All that was named is looked at first, so that a slip stores nothing.
        let (mut named, mut found) = (Vec::new(), Vec::new());
        for path in self.transcripts.iter().map(|typed| caller.dir.join(typed)) {
            if path.is_dir() {
                found.extend(below(&path)?);
                continue;
            }
            match retro::read(engine, &path) {
                Ok(mined) => named.push((path, mined)),
                Err(why @ Unminable::OurOwnRun) => report.skipped.push(Skipped::new(&path, &why)),
                Err(why) => return Err(turned_down(&path, &why)),
            }
        }
        let sitting = Sitting { agent: None, dir: None, ended_at: now() };
        for (file, mined) in named {
            report.transcripts.push(retro::keep(engine, &file, mined, &sitting)?);
        }
        for file in found {
            retro::mine_or_skip(engine, &file, &sitting, &mut report)?;
        }
        Ok(report)
    }
}

fn below(dir: &Path) -> Result<Vec<PathBuf>> {
    Some(retro::transcripts_in(dir)).filter(|files| !files.is_empty()).ok_or_else(|| {
        let message = format!("there is no .jsonl file below {}", dir.display());
        Error::new(Code::NotFound, message, WHERE_THEY_ARE)
    })
}

fn turned_down(file: &Path, why: &Unminable) -> Error {
    let code = if file.exists() { Code::Usage } else { Code::NotFound };
    Error::new(code, format!("cannot mine {}: {why}", file.display()), WHERE_THEY_ARE)
}
