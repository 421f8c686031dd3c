//! The fixture: a real `driveby work`, with a home that is new at every start.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Child;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use driveby_testkit::Temporal;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::world::{World, text, wait_until, write};

pub(super) const TOOK: &str = "took an attempt";
pub(super) const HANDED_BACK: &str = "handed back an attempt";

/// All that a worker is given.
#[derive(Clone)]
pub(super) struct Kit {
    pub url: String,
    pub token: String,
    pub config: String,
}

/// It is killed, at the latest, when its test ends.
pub(super) struct WorkProcess {
    child: Child,
    home: PathBuf,
}

impl WorkProcess {
    /// It polls Temporal, or is about to, when this returns.
    pub(super) fn start(world: &World, kit: &Kit, options: &[&str]) -> Self {
        let mut worker = Self::spawn(world, kit, options);
        wait_until("the worker starts", || {
            assert!(!worker.has_exited(), "{}", worker.log());
            worker.log().contains("taking attempts")
        });
        worker
    }

    pub(super) fn spawn(world: &World, kit: &Kit, options: &[&str]) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let home = world.outside(&format!("worker-{}", STARTED.fetch_add(1, Ordering::Relaxed)));
        write(&home.join("config.toml"), kit.config.as_bytes());
        let mut command = world.at(world.outside("user")).driveby(&[&["work"], options].concat());
        command.env("DRIVEBY_HOME", &home).env("DRIVEBY_URL", &kit.url);
        command.env("DRIVEBY_TOKEN", &kit.token);
        command.stderr(File::create(home.with_extension("log")).unwrap());
        Self { child: command.spawn().unwrap(), home }
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(self.home.with_extension("log")).unwrap()
    }

    /// The attempts of which it has logged `message`, oldest first.
    pub(super) fn attempts(&self, message: &str) -> Vec<String> {
        self.entries(message).iter().map(|it| text(&it["attempt"]).into()).collect()
    }

    /// Temporal's number, from 1, for each delivery of the attempt that it took.
    pub(super) fn deliveries_of(&self, attempt: &str) -> Vec<usize> {
        let taken = self.entries(TOOK).into_iter().filter(|it| it["attempt"] == attempt);
        taken.map(|it| it["delivery"].as_u64().unwrap() as usize).collect()
    }

    fn entries(&self, message: &str) -> Vec<Value> {
        let log = self.log();
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let lines = whole.map(|line| serde_json::from_str::<Value>(line).expect(line));
        lines.filter(|it| it["message"] == message).collect()
    }

    /// A file for each of its commands that stands at [`crate::world::PAUSE`].
    pub(super) fn pauses(&self) -> Vec<PathBuf> {
        let below = |dir: &PathBuf| fs::read_dir(dir).into_iter().flatten().flatten();
        let checkouts = below(&self.home.join("cache/checkouts"));
        checkouts.map(|it| it.path().join("home/paused")).filter(|it| it.exists()).collect()
    }

    /// The git directory of its one clone.
    pub(super) fn only_clone(&self) -> PathBuf {
        fs::read_dir(self.home.join("cache/clones")).unwrap().next().unwrap().unwrap().path()
    }

    pub(super) fn go_on(&self) -> usize {
        self.pauses().iter().filter(|file| fs::remove_file(file).is_ok()).count()
    }

    #[track_caller]
    pub(super) fn wait_until_paused(&self) {
        wait_until("its fixer pauses", || !self.pauses().is_empty());
    }

    pub(super) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(super) fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits for it to exit, and gives its exit code.
    #[track_caller]
    pub(super) fn wait(&mut self) -> Option<i32> {
        wait_until("the worker exits", || self.has_exited());
        self.child.wait().unwrap().code()
    }
}

impl Drop for WorkProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.home.display(), last_lines(&self.log()));
        }
    }
}

pub(super) fn last_lines(log: &str) -> String {
    let lines: Vec<_> = log.lines().filter(|line| !line.contains("driveby::access")).collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}

/// Its workflow's id ends in the attempt's.
#[track_caller]
pub(super) fn workflow_of(temporal: &Temporal, attempt: &str) -> String {
    let mut found = None;
    wait_until("Temporal lists the workflow", || {
        found = temporal.workflows().into_iter().find(|id| id.ends_with(&format!("-{attempt}")));
        found.is_some()
    });
    found.unwrap()
}

/// Waits until Temporal has given up on this delivery of the attempt.
#[track_caller]
pub(super) fn wait_for_a_time_out(temporal: &Temporal, attempt: &str) {
    let workflow = workflow_of(temporal, attempt);
    let delivery = || {
        let described = temporal.cli(&["workflow", "describe", "--workflow-id", &workflow]);
        let activity = &described["pendingActivities"][0];
        activity["attempt"]
            .as_u64()
            .filter(|_| activity["state"] == "PENDING_ACTIVITY_STATE_STARTED")
    };
    let first = delivery();
    wait_until("the delivery times out", || {
        std::thread::sleep(Duration::from_millis(300));
        first.is_none() || delivery() != first
    });
}
