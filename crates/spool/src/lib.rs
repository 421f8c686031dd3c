//! Capture and redaction.
