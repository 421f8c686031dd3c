//! `driveby improve`: its options, and what Ctrl-C does to it.

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, process, thread};

use driveby_engine::commands::{ForgetStep, Guard, Improve, Person, StopImproving};
use driveby_engine::{Code, Error};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::capture::BAD_INPUT_OR_FAULT;
use crate::dialogue::Dialogue;
use crate::session::Session;

#[derive(Debug, clap::Args)]
pub(crate) struct ImproveArgs {
    /// Only findings in these files or directories
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Also take findings that have failed or been rejected before
    #[arg(long)]
    retry: bool,
    /// Only run again all that kept steps have proved, on the working tree
    #[arg(long, conflicts_with_all = ["paths", "retry"])]
    guard: bool,
    /// Take the step with this commit out of the guard
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["paths", "retry", "guard"])]
    forget: Option<String>,
    /// Revert a step that is frozen but not yet kept, as Ctrl-C does
    #[arg(long, conflicts_with_all = ["paths", "retry", "guard", "forget"])]
    stop: bool,
}

pub(crate) fn run(args: ImproveArgs, session: &Session<'_>) -> Result<bool, Error> {
    let Session { engine, caller, terminal } = session;
    let dialogue = Dialogue::at(terminal);
    let person = dialogue.as_ref().map(|dialogue| dialogue as &dyn Person);
    match args {
        ImproveArgs { stop: true, .. } => session.call(StopImproving),
        ImproveArgs { forget: Some(commit), .. } => session.call(ForgetStep { commit }),
        ImproveArgs { guard: true, .. } => {
            Ok(terminal.print(&Guard.asking(person, engine, caller)?))
        }
        ImproveArgs { paths, retry, .. } => {
            let signalled =
                stop_on_a_signal(caller.dir().into(), terminal.is_json()).map_err(|cause| {
                    Error::new(
                        Code::Fault,
                        format!("cannot listen for Ctrl-C: {cause}"),
                        "try again",
                    )
                })?;
            let improved = Improve { paths, retry }.asking(person, engine, caller);
            // The signal may have ended a child of ours too, and that is not what to report.
            while signalled.load(Ordering::SeqCst) {
                thread::park();
            }
            Ok(terminal.print(&improved?))
        }
    }
}

/// A signal turns this process into `improve --stop`. That ends whatever it waits for, be it a
/// model, a sandbox or the keyboard, and leaves the rest to the code that mends a crash.
fn stop_on_a_signal(dir: PathBuf, json: bool) -> io::Result<Arc<AtomicBool>> {
    let (mut heard, bell) = UnixStream::pair()?;
    let signalled = StopImproving::flag();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&signalled))?;
        signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
    }
    // By this name Linux finds it even if it has been upgraded in the meantime.
    let program = match cfg!(target_os = "linux") {
        true => "/proc/self/exe".into(),
        false => std::env::current_exe()?,
    };
    let mut stop = process::Command::new(program);
    stop.arg0("driveby")
        .arg("-C")
        .arg(dir)
        .args(["improve", "--stop"])
        .args(json.then_some("--json"));
    thread::Builder::new().spawn(move || {
        if heard.read_exact(&mut [0]).is_ok() {
            StopImproving::hold_still();
            let cause = stop.exec();
            eprintln!("Error: cannot stop cleanly: {cause}\nHint: run `driveby improve --stop`");
            process::exit(BAD_INPUT_OR_FAULT.into());
        }
    })?;
    Ok(signalled)
}
