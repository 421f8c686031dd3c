//! Watching a job from outside, until all of it is gone.

use std::io::{self, Read};
use std::net::Shutdown;
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use super::disk::DiskMeter;
use super::launch::Launched;
use super::output::{Transcript, copy_up_to};
use super::protocol::{self, Report};
use crate::{AgentFinished, Broker, End, Fault, Finished, Halt, Job, Limit, Settings, Workspace};

const DISK_INTERVAL: Duration = Duration::from_millis(100);
/// Measuring the disk may take one part in this many of a core.
const DISK_DUTY: u32 = 10;
/// How long process 1 has to exit when told to, before it is killed.
const GRACE: Duration = Duration::from_secs(2);
const HALT_INTERVAL: Duration = Duration::from_millis(100);
const BROKER_INTERVAL: Duration = Duration::from_millis(100);
/// How long an agent has to wind up after its broker has stopped.
const WIND_UP: Duration = Duration::from_secs(3);

/// A reason to end the job. The first one counts.
enum Event {
    Ended(End),
    Failed(Fault),
    /// Process 1 never started, or died without a report.
    Silent,
}

pub(super) fn supervise(
    launched: Launched,
    workspace: &Workspace,
    job: &Job,
    Settings { limits, halt, .. }: &Settings,
    broker: Option<&Broker>,
) -> Result<AgentFinished, Fault> {
    let Launched { mut bwrap, control, output, stdout, order } = launched;
    let started = Instant::now();
    let disk = DiskMeter::start(&workspace.root, limits.disk_bytes);
    let (events, first_event) = mpsc::channel();
    let (alive, gone) = mpsc::channel::<()>();
    let (keep_measuring, stop_measuring) = mpsc::channel::<()>();
    let (keep_watching, stop_watching) = mpsc::channel::<()>();
    let (keep_listening, stop_listening) = mpsc::channel::<()>();
    let too_much_output = || drop(events.send(Event::Ended(End::OverLimit(Limit::Output))));
    let mut stdout_bytes = Vec::new();

    let (event, elapsed, transcript, stdout_cut) = thread::scope(|scope| {
        let stdout_cut = stdout.map(|stdout| {
            scope.spawn(|| {
                copy_up_to(stdout, &mut stdout_bytes, limits.output_bytes, too_much_output)
            })
        });
        let transcript = scope.spawn(|| {
            let transcript = Transcript::record(output, limits.output_bytes, too_much_output);
            // Process 1 and bubblewrap hold the pipe too, so its end is theirs.
            drop(alive);
            transcript
        });
        scope.spawn(|| {
            let report =
                protocol::send(&control, &order).and_then(|()| protocol::receive(&control));
            let _ = events.send(match report {
                Ok(Report::Ended(end)) => Event::Ended(end),
                Ok(Report::Failed(why)) => Event::Failed(Fault::Confinement(why)),
                Err(_) => Event::Silent,
            });
        });
        scope.spawn(|| watch_disk(&disk, &events, stop_measuring));
        scope.spawn(|| watch_for_a_halt(halt, &events, stop_listening));
        if let Some(broker) = broker {
            scope.spawn(|| watch_broker(broker, &events, stop_watching));
        }

        let event = first_event.recv_timeout(job.timeout).unwrap_or(Event::Ended(End::TimedOut));
        let elapsed = started.elapsed();
        drop((keep_measuring, keep_watching, keep_listening));
        let _ = control.shutdown(Shutdown::Both);
        while gone.recv_timeout(GRACE) == Err(RecvTimeoutError::Timeout) {
            kill_init(&mut bwrap);
        }
        (event, elapsed, transcript.join(), stdout_cut.map_or(Ok(Ok(false)), |cut| cut.join()))
    });
    // bubblewrap outlives process 1, which the kernel keeps until the rest are dead.
    let status = bwrap.wait()?;
    let lost = |_| io::Error::other("the output was lost");
    let (transcript, stdout_cut) = (transcript.map_err(lost)??, stdout_cut.map_err(lost)??);

    let end = match event {
        Event::Failed(fault) => return Err(fault),
        Event::Silent => {
            let complaint = complaint(&mut bwrap).unwrap_or_else(|| status.to_string());
            return Err(Fault::Confinement(complaint));
        }
        Event::Ended(end @ (End::OverLimit(_) | End::TimedOut)) => end,
        Event::Ended(_) if transcript.was_cut() || stdout_cut => End::OverLimit(Limit::Output),
        Event::Ended(_) if disk.is_over_limit_at_end()? => End::OverLimit(Limit::Disk),
        Event::Ended(end) => end,
    };
    let finished =
        Finished { end, output: transcript.into_text(), refused_hosts: Vec::new(), elapsed };
    Ok(AgentFinished { finished, stdout: String::from_utf8_lossy(&stdout_bytes).into_owned() })
}

/// The job ends as if its time were up, so that what an agent has spent is still accounted for.
fn watch_for_a_halt(halt: &Halt, events: &Sender<Event>, stop: Receiver<()>) {
    while stop.recv_timeout(HALT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if halt.is_called() {
            let _ = events.send(Event::Ended(End::TimedOut));
            return;
        }
    }
}

fn watch_broker(broker: &Broker, events: &Sender<Event>, stop: Receiver<()>) {
    let runs_on_for = |time| stop.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    while runs_on_for(BROKER_INTERVAL) {
        if broker.account().stopped.is_some() && runs_on_for(WIND_UP) {
            let _ = events.send(Event::Ended(End::OverLimit(Limit::Model)));
            return;
        }
    }
}

fn watch_disk(disk: &DiskMeter, events: &Sender<Event>, stop: Receiver<()>) {
    let mut pause = DISK_INTERVAL;
    while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let began = Instant::now();
        let event = match disk.is_over_limit_so_far() {
            Ok(false) => {
                pause = DISK_INTERVAL.max(began.elapsed() * DISK_DUTY);
                continue;
            }
            Ok(true) => Event::Ended(End::OverLimit(Limit::Disk)),
            Err(fault) => Event::Failed(fault),
        };
        let _ = events.send(event);
        return;
    }
}

/// Process 1 is bubblewrap's only child.
fn kill_init(bwrap: &mut Child) {
    let id = bwrap.id();
    let child = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
    let _ = match child.trim().parse().ok().and_then(Pid::from_raw) {
        Some(init) => kill_process(init, Signal::KILL).map_err(io::Error::from),
        None => bwrap.kill(),
    };
}

fn complaint(bwrap: &mut Child) -> Option<String> {
    let mut bytes = Vec::new();
    bwrap.stderr.take()?.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
}
