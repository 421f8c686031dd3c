//! One attempt, from a spec to a result.
