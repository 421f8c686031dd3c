//! The sender and a worker, on a real Temporal.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use driveby_temporal::{Failure, Sender, Settings, Status, Terms, Trouble, Worker};
use driveby_testkit::Temporal;

const PATIENCE: Duration = Duration::from_secs(120);
const TERMS: Terms = Terms {
    longest: PATIENCE,
    heartbeat_timeout: Duration::from_secs(8),
    deliveries: NonZeroU32::new(2).expect("it is not zero"),
};
const SHORT_LEASE: Duration = Duration::from_secs(3);
const SECRET: &str = concat!("ghp_", "Zq8rT2mVx7LkP4nWc9YbH3sDf6JgA1eUo5Ri");

fn settings(temporal: &Temporal) -> Settings {
    Settings {
        address: temporal.address().into(),
        namespace: "default".into(),
        task_queue: "driveby".into(),
        tls: None,
        api_key: None,
    }
}

/// Its attempts do what their ids say, and each start and stop is reported.
fn worker(settings: Settings) -> (Worker, Receiver<String>) {
    let (report, reports) = mpsc::channel();
    let work = Arc::new(move |attempt: &str, is_cancelled: &(dyn Fn() -> bool + Sync)| {
        let _ = report.send(attempt.to_owned());
        match attempt {
            "fail" => {
                let why = format!("no luck with {SECRET} {}\n+a patch", "and more ".repeat(99));
                Err(Failure::OfTheAttempt(why))
            }
            "panic" => panic!("+a patch"),
            "slow" => {
                thread::sleep(SHORT_LEASE * 5 / 2);
                Ok(())
            }
            "wait" => {
                eventually(|| is_cancelled().then_some(()));
                let _ = report.send("stopped".into());
                Ok(())
            }
            _ => Ok(()),
        }
    });
    (Worker { settings, slots: NonZeroUsize::MIN, grace: Duration::ZERO, work }, reports)
}

fn start_worker(temporal: &Temporal) -> Receiver<String> {
    let (worker, reports) = worker(settings(temporal));
    thread::spawn(|| worker.run());
    reports
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(50));
    }
}

fn send(sender: &Sender, key: &str, attempt: &str) {
    eventually(|| sender.send(key, attempt, TERMS).ok());
}

fn ending(sender: &Sender, key: &str) -> Status {
    eventually(|| sender.status(key).ok().filter(|status| *status != Status::Running))
}

#[test]
fn an_attempt_is_carried_once_and_its_failure_is_kept_short_and_clean() {
    let temporal = Temporal::start();
    let sender = Sender::new(settings(&temporal)).unwrap();
    assert_eq!(ending(&sender, "one"), Status::Unknown);
    sender.cancel("one").unwrap();

    send(&sender, "one", "a1");
    send(&sender, "one", "a1");
    assert_eq!(sender.status("one").unwrap(), Status::Running);
    let reports = start_worker(&temporal);
    assert_eq!(ending(&sender, "one"), Status::Completed);
    sender.cancel("one").unwrap();
    assert_eq!(ending(&sender, "one"), Status::Completed);
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), ["a1"]);

    // As after a store was restored.
    send(&sender, "one", "a1");
    assert_eq!(ending(&sender, "one"), Status::Completed);
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), ["a1"]);

    for (attempt, start) in [("fail", "no luck with "), ("panic", "the worker panicked")] {
        send(&sender, attempt, attempt);
        let Status::Failed(why) = ending(&sender, attempt) else { panic!("{attempt} did not") };
        assert!(why.starts_with(start) && why.len() <= 200, "{why}");
        assert_eq!(reports.try_iter().collect::<Vec<_>>(), [attempt; 2]);
        let history = format!("{:?}", temporal.history(attempt));
        assert!(history.contains(start), "{history}");
        assert!(!history.contains(SECRET) && !history.contains("a patch"), "{history}");
    }

    send(&sender, "two", "wait");
    assert_eq!(reports.recv_timeout(PATIENCE).unwrap(), "wait");
    sender.cancel("two").unwrap();
    assert_eq!(reports.recv_timeout(PATIENCE).unwrap(), "stopped");
    assert!(matches!(ending(&sender, "two"), Status::Failed(_)));

    let elsewhere = Settings { namespace: "nowhere".into(), ..settings(&temporal) };
    let refusal = worker(elsewhere).0.run();
    assert!(
        matches!(&refusal, Err(Trouble::Refused(why)) if why.contains("nowhere")),
        "{refusal:?}"
    );
}

#[test]
fn an_attempt_that_outlasts_the_heartbeat_timeout_stays_with_its_worker() {
    let temporal = Temporal::start();
    let sender = Sender::new(settings(&temporal)).unwrap();
    let workers = [start_worker(&temporal), start_worker(&temporal)];
    let terms = Terms { heartbeat_timeout: SHORT_LEASE, ..TERMS };
    eventually(|| sender.send("one", "slow", terms).ok());
    assert_eq!(ending(&sender, "one"), Status::Completed);
    assert_eq!(workers.iter().flat_map(Receiver::try_iter).collect::<Vec<_>>(), ["slow"]);
}

#[test]
fn both_sides_wait_for_a_temporal_that_is_down_at_first_and_later_crashes() {
    let mut temporal = Temporal::start();
    temporal.stop();
    let sender = Sender::new(settings(&temporal)).unwrap();
    let reports = start_worker(&temporal);
    assert!(matches!(sender.send("one", "a1", TERMS), Err(Trouble::Outage(_))));

    temporal.restart();
    send(&sender, "one", "a1");
    assert_eq!(ending(&sender, "one"), Status::Completed);

    temporal.restart();
    assert_eq!(ending(&sender, "one"), Status::Completed);
    send(&sender, "two", "a2");
    assert_eq!(ending(&sender, "two"), Status::Completed);
    assert_eq!(reports.try_iter().collect::<Vec<_>>(), ["a1", "a2"]);
}
