//! One suite that every adapter must pass. Each adapter's module instantiates the halves it has,
//! and tests what only its own service does.
#![allow(clippy::unwrap_used, reason = "tests")]

#[macro_use]
mod forge;
#[macro_use]
mod images;
#[macro_use]
mod tracker;

mod gitea;
mod github;
mod gitlab;
mod harness;
mod linear;

use driveby_forge::Post;

fn post(title: &str, body: &str) -> Post {
    Post { title: title.into(), body: body.into() }
}

/// More than any forge takes.
fn over_long(marker: &driveby_forge::Marker) -> Post {
    post(&"long é ".repeat(100), &marker.after(&"a line of a log, é\n".repeat(60_000)))
}

/// A `#[test]` for each of these functions in `$half`, on a fresh `$harness`.
#[macro_export]
macro_rules! cases {
    ($half:ident, $harness:ty: $($case:ident,)*) => {
        mod $half {
            use super::*;
            $(#[test]
            fn $case() {
                $crate::$half::$case(&<$harness as $crate::harness::Harness>::fresh());
            })*
        }
    };
}
