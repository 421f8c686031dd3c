//! This executable as a separate user of the sandbox, with an environment that a test chooses.

use std::env;
use std::path::Path;
use std::process::{self, Command};

use driveby_sandbox::{Job, Sandbox, Settings, Workspace};

use crate::support::PATIENCE;

const ARGUMENT: &str = "--act-as-caller";

/// Prints the job's output, or the problem that there is no sandbox.
pub(crate) fn act_if_asked() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [first, scratch, command, hosts @ ..] = &arguments[..] else { return };
    if first != ARGUMENT {
        return;
    }
    let settings = Settings { private_hosts: hosts.to_vec(), ..Settings::default() };
    // Twice, as a program that makes several attempts would.
    match Sandbox::new(settings.clone()).and_then(|_| Sandbox::new(settings)) {
        Ok(sandbox) => {
            let job = Job { hosts: hosts.to_vec(), ..Job::new(command, PATIENCE) };
            let workspace = Workspace::create(Path::new(scratch)).unwrap();
            print!("{}", sandbox.run(&workspace, &job).unwrap().output);
        }
        Err(unavailable) => print!("{:?}", unavailable.problem),
    }
    process::exit(0);
}

/// Further arguments are hosts to allow, private or not.
pub(crate) fn running(scratch: &Path, command: &str) -> Command {
    let mut caller = Command::new(env::current_exe().unwrap());
    caller.arg(ARGUMENT).arg(scratch).arg(command);
    caller.env_clear().env("PATH", env::var_os("PATH").unwrap());
    caller
}

#[track_caller]
pub(crate) fn output_of(caller: &mut Command) -> String {
    let output = caller.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
