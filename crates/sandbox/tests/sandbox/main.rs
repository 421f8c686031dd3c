//! The sandbox against real bubblewrap.
#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

/// Lists a module's tests, in place of `#[test]`.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub(crate) fn tests() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().trim_start_matches("sandbox::");
            vec![$(libtest_mimic::Trial::test(format!("{module}::{}", stringify!($name)), || {
                $name();
                Ok(())
            })),*]
        }
    };
}

mod broker;
mod budget;
mod cache;
mod caller;
mod extras;
mod isolation;
mod lifetime;
mod limits;
mod models;
mod proxy;
mod support;
mod toolchains;
mod workspace;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, fs};

use driveby_sandbox::{Problem, Sandbox, Settings};
use libtest_mimic::{Arguments, Trial};

const NOBODY: u32 = 65534;

fn main() -> ExitCode {
    driveby_sandbox::run_helper_if_asked();
    caller::act_if_asked();
    let modules = [cache::tests, isolation::tests, lifetime::tests, limits::tests, proxy::tests];
    let mut trials: Vec<_> = (modules.into_iter().flat_map(|tests| tests()))
        .chain(broker::tests())
        .chain(budget::tests())
        .chain(extras::tests())
        .chain(toolchains::tests())
        .chain(workspace::tests())
        .collect();
    if !cfg!(target_os = "linux") {
        trials = vec![Trial::test("there_is_no_sandbox_here", || {
            assert_eq!(Sandbox::new(Settings::default()).unwrap_err().problem, Problem::NotLinux);
            Ok(())
        })];
    } else if rustix::process::geteuid().is_root() {
        trials.push(Trial::test("all_of_this_holds_for_an_ordinary_user", || {
            run_all_as_nobody();
            Ok(())
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Root and other users are confined by different means.
fn run_all_as_nobody() {
    let dir = support::open_directory();
    let copy = dir.path().join("tests");
    // By another process: a file that this one had open for writing could be busy when run.
    assert!(
        Command::new("cp").arg(env::current_exe().unwrap()).arg(&copy).status().unwrap().success()
    );
    fs::set_permissions(&copy, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut tests = Command::new(copy);
    tests.env_clear().env("PATH", env::var_os("PATH").unwrap()).current_dir("/");
    let output = tests.uid(NOBODY).gid(NOBODY).output().unwrap();
    let text = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&text));
}
