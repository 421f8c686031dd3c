//! The README, `docs/` and `examples/` are held to the real programs.

mod examples;
pub(crate) mod help;
mod links;
mod page;
mod tour;
mod workflows;

use std::path::{Path, PathBuf};

use crate::world::{Reply, Repo};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// With both programs on `PATH`, as after an installation.
fn bash(place: &Repo, script: &str) -> std::process::Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_driveby")).parent().unwrap();
    let mut bash = place.with_env("PROGRAMS", programs).command("bash");
    bash.args(["-eo", "pipefail", "-c", &format!("PATH=$PROGRAMS:$PATH\n{script}")]);
    bash
}

fn run(place: &Repo, script: &str) -> Reply {
    bash(place, script).output().unwrap().into()
}
