//! When a host may next be asked. Every process goes by the same file.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use driveby_core::Digest;
use serde::{Deserialize, Serialize};

use super::rate_limit::{SECOND, asked_pause};
use super::{Origin, Reply};
use crate::state_dir::create_private_dir;
use crate::{ForgeError, Result};

/// Times and spans in here are milliseconds, by our own clock.
const LONGEST_WAITED_OUT: i64 = 6 * SECOND;
const FIRST_GUESS: i64 = 60 * SECOND;
const LONGEST_PAUSE: i64 = 3600 * SECOND;
/// A limit that is met this soon after the last one lifted shows that the guess was too short.
const RELAPSE: i64 = 600 * SECOND;

pub(super) struct Pace {
    dir: PathBuf,
    file: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct State {
    paused_until: i64,
    /// Pauses in a row whose length the forge did not give.
    guesses: u32,
    next_write: i64,
}

impl State {
    fn pause_left(&self, now: i64) -> i64 {
        // No pause is this long, so our clock was set back.
        Some(self.paused_until.saturating_sub(now))
            .filter(|left| (0..2 * LONGEST_PAUSE).contains(left))
            .unwrap_or(0)
    }

    fn pause(&mut self, asked: Option<i64>, now: i64) {
        let left = self.pause_left(now);
        if now.saturating_sub(self.paused_until) > RELAPSE {
            self.guesses = 0;
        }
        let length = asked.unwrap_or_else(|| {
            // Requests that were under way together meet one limit, not several.
            self.guesses += u32::from(left == 0 || self.guesses == 0);
            FIRST_GUESS << (self.guesses - 1).min(10)
        });
        let length = length.clamp(SECOND, LONGEST_PAUSE);
        let jitter = fastrand::i64(0..=(length / 10).min(10 * SECOND));
        self.paused_until = now + left.max(length + jitter);
    }
}

impl Pace {
    pub(super) fn of(state_dir: &Path, origin: &Origin) -> Self {
        let name = format!("pace-{}", Digest::of(origin.to_string().as_bytes()).short());
        Self { dir: state_dir.into(), file: state_dir.join(name) }
    }

    /// Sits out a short pause. A long one is an error.
    pub(super) fn wait(&self) -> Result<()> {
        loop {
            match self.update(|state, now| state.pause_left(now))? {
                0 => return Ok(()),
                left @ ..=LONGEST_WAITED_OUT => sleep(Duration::from_millis(left.unsigned_abs())),
                left => return Err(limited(left)),
            }
        }
    }

    pub(super) fn wait_for_turn_to_write(&self, spacing: Duration) -> Result<()> {
        let spacing = i64::try_from(spacing.as_millis()).unwrap_or(SECOND);
        let wait = self.update(|state, now| {
            let wait = state.next_write.saturating_sub(now).clamp(0, 30 * spacing);
            state.next_write = now + wait + spacing;
            wait
        })?;
        sleep(Duration::from_millis(wait.unsigned_abs()));
        Ok(())
    }

    /// Starts the pause that `reply` calls for, and gives the error for it.
    pub(super) fn pause(&self, reply: &Reply) -> Result<ForgeError> {
        self.update(|state, now| {
            state.pause(asked_pause(reply, now), now);
            limited(state.pause_left(now))
        })
    }

    fn update<T>(&self, change: impl FnOnce(&mut State, i64) -> T) -> Result<T> {
        let locked = || -> io::Result<T> {
            create_private_dir(&self.dir)?;
            let mut options = File::options();
            let mut file =
                options.read(true).write(true).create(true).mode(0o600).open(&self.file)?;
            file.lock()?;
            let mut stored = Vec::new();
            file.read_to_end(&mut stored)?;
            let before: State = serde_json::from_slice(&stored).unwrap_or_default();
            let mut state = before;
            let outcome = change(&mut state, jiff::Timestamp::now().as_millisecond());
            if state != before {
                // Padded, so that one write replaces all that was there.
                let text = format!("{:1$}", serde_json::to_string(&state)?, stored.len());
                file.write_all_at(text.as_bytes(), 0)?;
            }
            // A child that is being started may hold a copy of the descriptor.
            file.unlock()?;
            Ok(outcome)
        };
        locked().map_err(|error| {
            let file = self.file.display();
            ForgeError::Unavailable(format!("its rate limit cannot be tracked in {file}: {error}"))
        })
    }
}

fn limited(left: i64) -> ForgeError {
    ForgeError::RateLimited { seconds: left.unsigned_abs().div_ceil(1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guessed_pause_doubles_up_to_an_hour_and_starts_afresh_after_a_calm() {
        let (mut state, mut now) = (State::default(), 1_000_000 * SECOND);
        for minutes in [1, 2, 4, 8, 16, 32, 60, 60] {
            state.pause(None, now);
            state.pause(None, now);
            state.pause(Some(SECOND), now);
            assert_eq!(state.pause_left(now) / FIRST_GUESS, minutes);
            now = state.paused_until;
        }
        now += 2 * RELAPSE;
        state.pause(None, now);
        assert_eq!(state.pause_left(now) / FIRST_GUESS, 1);
        assert_eq!(state.pause_left(now - 24 * LONGEST_PAUSE), 0, "the clock was set back");
    }

    #[test]
    fn machines_that_meet_one_limit_wait_it_out_and_do_not_come_back_together() {
        let asked = 100 * SECOND;
        let wait = |_| {
            let mut state = State::default();
            state.pause(Some(asked), 0);
            state.pause_left(0)
        };
        let waits: Vec<_> = (0..20).map(wait).collect();
        assert!(waits.iter().all(|wait| (asked..=asked + 10 * SECOND).contains(wait)), "{waits:?}");
        assert!(waits.iter().any(|wait| *wait != waits[0]), "{waits:?}");
    }
}
