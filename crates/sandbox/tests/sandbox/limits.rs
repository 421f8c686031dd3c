//! Every command here ends by itself, at a size that a machine can bear if a limit fails.

use std::time::Duration;

use driveby_sandbox::{End, Job, Limit, Limits, Settings};

use crate::support::Bench;

tests![
    a_job_that_takes_too_long_is_ended,
    fifty_processes_too_many_never_start,
    memory_is_counted_over_all_processes,
    memory_shared_by_forks_is_counted_once,
    every_writable_place_counts_as_disk,
    locked_and_deleted_files_count_as_disk,
    endless_output_is_cut_and_ended,
];

const MIB: u64 = 1 << 20;

fn limited(limits: Limits) -> Bench {
    Bench::with(Settings { limits, ..Settings::default() })
}

fn a_job_that_takes_too_long_is_ended() {
    let bench = Bench::new();
    let job = Job::new("trap '' TERM; sleep 100", Duration::from_millis(200));
    assert_eq!(bench.sandbox.run(&bench.workspace, &job).unwrap().end, End::TimedOut);
}

fn fifty_processes_too_many_never_start() {
    let bench = limited(Limits { processes: 20, ..Limits::default() });
    let start = |count| format!("for i in $(seq {count}); do sleep 100 & done; echo all started");
    assert_eq!(bench.output(&start(15)), "all started\n");
    for command in [start(70), format!("sh -c '{}'", start(70))] {
        let finished = bench.run(&command);
        assert_eq!(finished.end, End::OverLimit(Limit::Processes));
        assert!(!finished.output.contains("all started"));
    }
}

fn memory_is_counted_over_all_processes() {
    let bench = limited(Limits { memory_bytes: 100 * MIB, ..Limits::default() });
    // `dd` keeps its buffer while it waits for `sleep` to read.
    let hold = |seconds| format!("dd if=/dev/zero bs=40M count=1 | sleep {seconds} &");
    bench.output(&format!("{} wait", hold(0.3)));
    let finished = bench.run(&format!("{} wait", hold(60.0).repeat(4)));
    assert_eq!(finished.end, End::OverLimit(Limit::Memory));
}

fn memory_shared_by_forks_is_counted_once() {
    let bench = limited(Limits { memory_bytes: 100 * MIB, ..Limits::default() });
    bench.output("printf -v big %8000000s; for i in $(seq 30); do (sleep 0.5; :) & done; wait");
}

fn every_writable_place_counts_as_disk() {
    let limits = Limits { disk_bytes: 8 * MIB, ..Limits::default() };
    let fill = |dirs: &str| format!("for d in {dirs}; do head -c 2M /dev/zero > $d/big; done");
    limited(limits).output(&fill(". ~ /tmp"));
    let everywhere = fill(". ~ /tmp /var/tmp /dev/shm");
    for command in [&everywhere, &format!("{everywhere}; sleep 100; touch late")] {
        let bench = limited(limits);
        assert_eq!(bench.run(command).end, End::OverLimit(Limit::Disk));
        assert!(!bench.workspace.checkout().join("late").exists());
    }
    let bench = limited(limits);
    assert_eq!(bench.run("head -c 64M /dev/zero > one").end, End::OverLimit(Limit::Disk));
    assert!(bench.workspace.checkout().join("one").metadata().unwrap().len() <= 8 * MIB);
}

fn locked_and_deleted_files_count_as_disk() {
    let limits = Limits { disk_bytes: 8 * MIB, ..Limits::default() };
    let locked = "mkdir -m 300 d; for i in $(seq 40); do head -c 4M /dev/zero > d/$i; done";
    let deleted = "for i in $(seq 5); do exec {fd}> f; rm f; head -c 4M /dev/zero >&$fd; done";
    for command in [locked, deleted] {
        let finished = limited(limits).run(&format!("{command}; sleep 60; :"));
        assert_eq!(finished.end, End::OverLimit(Limit::Disk), "{command}");
    }
}

fn endless_output_is_cut_and_ended() {
    let finished =
        limited(Limits { output_bytes: MIB, ..Limits::default() }).run("echo first; yes");
    assert_eq!(finished.end, End::OverLimit(Limit::Output));
    assert!(finished.output.starts_with("first\ny\n") && finished.output.len() < 200_000);
}
