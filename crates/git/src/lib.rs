//! The only place that calls git.
