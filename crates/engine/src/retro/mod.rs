//! From agents' transcripts to lines, nominations and the cost of each session.

mod abroad;
mod keep;
mod nominate;
mod transcripts;
mod view;

use std::path::Path;

pub use abroad::{KeepRetro, RetroKept, Trouble};
use driveby_store::QueuedRetro;
pub(crate) use keep::{Sitting, keep};
pub(crate) use nominate::nominate_once;
pub(crate) use transcripts::{read, transcripts_in};
pub use view::{FrictionView, MinedTranscript, RetroReport, Skipped};

use crate::{Code, Engine, Error, Result};

/// So that a long queue does not keep a round from its other work.
const MINED_PER_ROUND: u32 = 32;

/// Takes up what the session-end hook has queued, and says whether anything left the queue.
pub(crate) fn mine_queued(engine: &Engine) -> Result<bool> {
    let mut report = RetroReport::default();
    let moved = mine_some_of_the_queue(engine, &mut report)?;
    for Skipped { transcript, why } in report.skipped {
        engine.notice(&format!("{transcript} was not mined: {why}"));
    }
    Ok(moved)
}

pub(crate) fn mine_some_of_the_queue(engine: &Engine, report: &mut RetroReport) -> Result<bool> {
    let Some(store) = engine.existing_store()? else { return Ok(false) };
    let queue = store.queued_retros(MINED_PER_ROUND)?;
    for queued in &queue {
        let QueuedRetro { agent, transcript, dir, at, .. } = queued;
        let sitting = Sitting { agent: Some(agent), dir: Some(dir), ended_at: *at };
        mine_a_session(engine, transcript, &sitting, report)?;
        store.write(|store| store.unqueue_retro(queued))?;
    }
    Ok(!queue.is_empty())
}

/// A session's transcript, and those of its subagents.
pub(crate) fn mine_a_session(
    engine: &Engine,
    transcript: &Path,
    sitting: &Sitting<'_>,
    report: &mut RetroReport,
) -> Result<()> {
    let subagents = transcripts_in(&transcript.with_extension("").join("subagents"));
    let mut files = std::iter::once(transcript).chain(subagents.iter().map(AsRef::as_ref));
    files.try_for_each(|file| mine_or_skip(engine, file, sitting, report))
}

/// For a file that nobody has named, and that may well be no transcript.
pub(crate) fn mine_or_skip(
    engine: &Engine,
    file: &Path,
    sitting: &Sitting<'_>,
    report: &mut RetroReport,
) -> Result<()> {
    match read(engine, file) {
        Ok(mined) => match keep(engine, file, mined, sitting) {
            // A person's transcripts are of many repositories, and a server has only some.
            Err(Error { code: Code::NotFound, message, hint }) if engine.is_a_client() => {
                let (transcript, why) = (file.display().to_string(), format!("{message}; {hint}"));
                report.skipped.push(Skipped { transcript, why });
            }
            kept => report.transcripts.push(kept?),
        },
        Err(why) => report.skipped.push(Skipped::new(file, &why)),
    }
    Ok(())
}
