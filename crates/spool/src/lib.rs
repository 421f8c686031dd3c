//! Capture and redaction. It is all that the `gossip` binary links, so it has no SQL, no async
//! and no subprocess.

mod capture;
mod checkout;
mod collect;
mod environment;
mod line;
mod outbox;
mod record;
mod secret;
mod tray;

pub use capture::{CaptureError, Captured, Spool, capture, capture_as};
pub use checkout::{without_credentials, work_trees};
pub use collect::{Backlog, Inbox, SetAside, collect};
pub use environment::{HomeDirs, Identity, is_inside_our_agent};
pub use line::{MAX_LINE_CHARS, OneLine};
pub use outbox::Outbox;
pub use record::{Body, FrozenTest, Nomination, Origin, Place, Record};
pub use secret::{Secret, SecretKind, find_secret, redact};
