//! Whom a spooled record is taken to be from.

use driveby_core::{Actor, Digest};
use driveby_spool::{Origin, Place, Record};
use driveby_store::Transaction;

use crate::Result;
use crate::ledger::now;
use crate::time::DAY;

/// Ranking counts agents, and a fallback spool can name as many as it likes.
pub(crate) const VOICES_A_DAY: u32 = 8;

/// Of a fallback place, the first few agents of each day keep their names. All others are one.
pub(super) fn of(store: &Transaction<'_>, record: &Record) -> Result<Actor> {
    let Origin { agent, host, session, .. } = &record.origin;
    let claimed = Actor::new(agent, host, session.as_deref());
    let Some(place) = untrusted_place(&record.place) else { return Ok(claimed) };
    // The day is that of delivery, since the record's own time is only claimed.
    let today = format!("{place} {}", now().0 / DAY);
    let voice = format!("voice {today} {claimed}");
    let seat = |number| format!("seat {today} {number}");
    if store.was_delivered(&voice)? {
        return Ok(claimed);
    }
    if !store.was_delivered(&seat(VOICES_A_DAY))? {
        for number in 1..=VOICES_A_DAY {
            if store.is_first_delivery_from(&seat(number), now())? {
                store.is_first_delivery_from(&voice, now())?;
                return Ok(claimed);
            }
        }
    }
    Ok(Actor::new("others", "spool", Some(&place)))
}

/// The name of a fallback place.
pub(crate) fn untrusted_place(place: &Place) -> Option<String> {
    match place {
        Place::Home => None,
        Place::Workspace(root) => {
            Some(Digest::of(root.as_os_str().as_encoded_bytes()).short().into())
        }
        Place::Temp => Some("temp".into()),
    }
}
