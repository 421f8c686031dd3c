//! Capture and redaction.

mod secret;

pub use secret::{Secret, SecretKind, find_secret, redact};
