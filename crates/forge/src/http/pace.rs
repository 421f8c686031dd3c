//! When a host may next be asked. Every process goes by the same file.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use driveby_core::Digest;
use jiff::fmt::rfc2822::DateTimeParser;
use serde::{Deserialize, Serialize};

use super::{Origin, Reply};
use crate::state_dir::create_private_dir;
use crate::{ForgeError, Result};

/// Times and spans in here are milliseconds, by our own clock.
const SECOND: i64 = 1000;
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

pub(super) fn is_rate_limit(reply: &Reply) -> bool {
    let says_so = || reply.message().to_lowercase().contains("rate limit");
    reply.status == 429
        || reply.status == 403
            && (reply.header("retry-after").is_some() || is_spent(reply) || says_so())
        || reply.status == 400 && is_limited_by_linear(reply)
}

pub(crate) fn is_limited_by_linear(reply: &Reply) -> bool {
    reply.graphql_errors().iter().any(|error| error["extensions"]["code"] == "RATELIMITED")
}

/// Linear has three budgets, and gives their times in milliseconds.
fn linear_reset(reply: &Reply) -> Option<i64> {
    let budgets = ["requests", "endpoint-requests", "complexity"].into_iter();
    let spent = budgets.filter(|it| quota(reply, &format!("{it}-remaining")) == Some(0));
    spent.filter_map(|it| quota(reply, &format!("{it}-reset"))).max()
}

fn is_spent(reply: &Reply) -> bool {
    quota(reply, "remaining") == Some(0)
}

fn quota(reply: &Reply, field: &str) -> Option<i64> {
    let header = |prefix| reply.header(&format!("{prefix}ratelimit-{field}"));
    header("x-").or_else(|| header(""))?.parse().ok()
}

/// The forge's times are measured against its own `Date`, since its clock may differ from ours.
fn asked_pause(reply: &Reply, our_now: i64) -> Option<i64> {
    let date = |name| {
        let time = DateTimeParser::new().parse_timestamp(reply.header(name)?).ok()?;
        Some(time.as_millisecond())
    };
    let seconds = reply.header("retry-after").and_then(|text| text.parse::<i64>().ok());
    let reset = || Some(quota(reply, "reset").filter(|_| is_spent(reply))?.saturating_mul(SECOND));
    seconds.map(|seconds| seconds.saturating_mul(SECOND)).or_else(|| {
        let until = date("retry-after").or_else(reset).or_else(|| linear_reset(reply))?;
        Some(until.saturating_sub(date("date").unwrap_or(our_now)))
    })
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
