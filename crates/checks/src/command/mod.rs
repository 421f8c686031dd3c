//! Checks that are commands.
