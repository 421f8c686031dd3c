//! The real Claude Code and Codex, in real bubblewrap, against a scripted model.
#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

/// Lists a module's tests, in place of `#[test]`. Each runs once for each CLI.
macro_rules! for_each_cli {
    ($($name:ident),* $(,)?) => {
        pub(crate) fn tests() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("agents::");
            let mut trials = Vec::new();
            for cli in [Backend::ClaudeCode, Backend::Codex] {
                $(let backend = cli.clone();
                let name = format!("{module}::{}::{}", cli.name(), stringify!($name));
                trials.push(libtest_mimic::Trial::test(name, || {
                    $name(backend);
                    Ok(())
                }));)*
            }
            trials
        }
    };
}

macro_rules! trials {
    ($($name:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(concat!(module_path!(), "::", stringify!($name)), || {
            $name();
            Ok(())
        })),*]
    };
}

mod command;
mod fixer;
mod hostile;
mod reviewer;
mod streams;
mod support;

use std::process::ExitCode;

use libtest_mimic::Arguments;
use streams::codex_edits_through_its_javascript_tool;

fn main() -> ExitCode {
    driveby_sandbox::run_helper_if_asked();
    let modules = [command::tests, fixer::tests, hostile::tests, reviewer::tests, streams::tests];
    let trials = (modules.into_iter().flat_map(|tests| tests()))
        .chain(trials![codex_edits_through_its_javascript_tool])
        .map(|trial| trial.with_ignored_flag(!cfg!(target_os = "linux")));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
