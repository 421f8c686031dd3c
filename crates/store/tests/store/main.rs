//! One suite, run on SQLite and on a real PostgreSQL, each time from the first migration.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

/// Makes a test for each database out of each named function, which takes a `&Database`.
macro_rules! on_both {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $name() {
                super::$name(&crate::database::Database::sqlite());
            })*
        }

        mod postgres {
            $(#[test]
            fn $name() {
                super::$name(&crate::database::Database::postgres());
            })*
        }
    };
}

mod briefing;
mod database;
mod expiry;
mod gossip;
mod insights;
mod queries;
mod retro;
mod samples;
mod sharing;
mod spend;
mod track_record;
mod transfer;
mod writing;
