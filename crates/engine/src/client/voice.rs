//! Whom a record is sent as. The rule is that of delivery into a store, with files for its memory.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use driveby_core::Actor;
use driveby_spool::Record;

use crate::Claims;
use crate::gossip::{VOICES_A_DAY, untrusted_place};
use crate::ledger::now;
use crate::time::DAY;

/// Of a fallback place, the first few agents of each day keep their names. All others are one.
pub(super) fn of(outbox: &Path, record: &Record) -> Claims {
    let origin = record.origin.clone();
    let claimed = Actor::new(&origin.agent, &origin.host, origin.session.as_deref());
    let (agent, host, session) = match untrusted_place(&record.place) {
        Some(place) if !has_a_seat(&outbox.join("voices"), &place, &claimed) => {
            ("others".into(), "spool".into(), Some(place))
        }
        _ => (origin.agent, origin.host, origin.session),
    };
    Claims { agent: Some(agent), host: Some(host), session, ..Claims::default() }
}

/// A seat is a link, since that is made whole and only once.
fn has_a_seat(voices: &Path, place: &str, voice: &Actor) -> bool {
    let today = voices.join((now().0 / DAY).to_string());
    if !today.exists() {
        let earlier = voices.read_dir().into_iter().flatten().flatten().map(|day| day.path());
        earlier.filter(|day| *day != today).for_each(|day| drop(fs::remove_dir_all(day)));
        let _ = fs::create_dir_all(&today);
    }
    (1..=VOICES_A_DAY).map(|number| today.join(format!("{place}-{number}"))).any(|seat| {
        let _ = symlink(voice.as_str(), &seat);
        seat.read_link().is_ok_and(|taken_by| taken_by == Path::new(voice.as_str()))
    })
}
