//! Pure rules about checks that are shell commands.

mod failure;
mod output;
mod scripts;
mod setup;
mod shell;
#[cfg(test)]
mod tests;

pub use failure::{WrongReason, ran_no_test, why_not_a_real_failure};
pub use scripts::files_named_by;
pub use setup::{ProposedSetup, is_dependency_input, propose_setup};
pub use shell::words_of_commands;
