//! Three workers drain a queue while they, the database, Temporal and the coordinator fail.

mod audit;
mod balancer;
mod database;
mod projects;

use std::collections::VecDeque;
use std::fmt::Debug;
use std::thread::sleep;
use std::time::{Duration, Instant};

use balancer::Balancer;
use database::Database;
use driveby_testkit::{Gitea, Temporal, Who};
use projects::{Kind, Project};
use rustix::process::Signal;

use super::Server;
use super::ops::metric;
use super::work_process::{HANDED_BACK, Kit, TOOK, WorkProcess, last_lines, wait_for_a_time_out};
use crate::world::{World, wait_until};

const OPEN_PROPOSALS: usize = 2;
const BATCH_SIZE: usize = 4;
const ATTEMPTS_OUT: usize = 4;
const OUT_PER_REPO: usize = 2;
const ATTEMPTS_EACH: usize = 2;
const PER_ATTEMPT: usize = 1000;
/// Less than the attempts that may be out would reserve. It is met before any worker starts, and
/// the operator raises it at a restart.
const FIRST_BUDGET: usize = 3 * PER_ATTEMPT;
const REPO_BUDGET: usize = 100 * PER_ATTEMPT;
const LATER_BUDGET: usize = 200 * PER_ATTEMPT;
/// The deadline only keeps a failure from hanging the suite.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(180);
const OUTAGE: Duration = Duration::from_secs(1);
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Kill,
    Freeze,
    /// SIGTERM.
    Stop,
    Database,
    Temporal,
    Coordinator,
    Takeover,
}

#[derive(Debug)]
struct Hit {
    fault: Fault,
    /// One that a worker's fixer was at work on.
    attempt: String,
    events_before: usize,
}

struct Size {
    repos: usize,
    mix: Vec<(Kind, usize)>,
    faults: Vec<Fault>,
}

impl Size {
    fn asked_for() -> Self {
        use Fault::{Coordinator, Database, Freeze, Kill, Stop, Takeover, Temporal};
        use Kind::{Command, DeadLink, Duplicate, Mistaken, Overreach, Sensitive, Stubborn, Typo};

        let mix = |[typos, links, commands, mistaken, duplicates]: [usize; 5]| {
            let many = [(Typo, typos), (DeadLink, links), (Command, commands)];
            let others = [(Mistaken, mistaken), (Duplicate, duplicates)];
            [&many[..], &others, &[(Sensitive, 1), (Overreach, 1), (Stubborn, 1)]].concat()
        };
        let once = [Kill, Coordinator, Freeze, Database, Stop, Takeover];
        let again = [Kill, Freeze, Database, Kill, Coordinator, Freeze, Stop, Kill, Temporal];
        match std::env::var_os("DRIVEBY_TEST_FULL") {
            None => Self { repos: 2, mix: mix([5, 1, 1, 1, 1]), faults: once.into() },
            Some(_) => {
                let faults = [&once[..], &again, &again, &again].concat();
                Self { repos: 10, mix: mix([26, 8, 5, 3, 5]), faults }
            }
        }
    }
}

struct Fleet {
    workers: Vec<WorkProcess>,
    /// Those that were killed or stopped, for their logs.
    former_workers: Vec<WorkProcess>,
    active: Server,
    balancer: Balancer,
    kit: Kit,
    temporal: Temporal,
    database: Database,
    world: World,
    hits: Vec<Hit>,
    /// The last of the witnessed charges under the first budget.
    budget_raised_at: Option<usize>,
    /// The log's length, and since when.
    progress: (usize, Instant),
}

#[test]
fn every_finding_ends_once_and_within_the_limits_whatever_fails() {
    let Size { repos, mix, faults } = Size::asked_for();
    let mut fleet = Fleet::start(repos);
    let tokens = ["one", "other"].map(|name| fleet.active.token(name, "nominator", &[]));
    // So that the first round finds more to do than any limit allows.
    fleet.active.place.ok(&["pause"]);
    let project = |_| Project::nominated(&mix, &fleet.active, [&tokens[0], &tokens[1]]);
    let mut projects: Vec<_> = (0..repos).map(project).collect();
    fleet.active.place.ok(&["resume"]);
    fleet.wait_at_the_first_budget();
    fleet.workers = (0..3).map(|_| WorkProcess::start(&fleet.world, &fleet.kit, &[])).collect();

    let nominations = projects.iter().flat_map(|it| &it.nominations);
    let fixes = nominations.filter(|it| it.kind.needs_the_fixer()).count();
    let due_after = |(index, fault): (usize, &Fault)| (index * fixes / (faults.len() + 1), *fault);
    let mut plan: VecDeque<_> = faults.iter().enumerate().map(due_after).collect();
    let (mut fixed, mut looked_at) = (0, Instant::now());
    loop {
        if let Some(at_work) = fleet.workers.iter().position(|it| !it.pauses().is_empty()) {
            match plan.pop_front_if(|(due, _)| *due <= fixed) {
                Some((_, fault)) => fixed += fleet.suffer(fault, at_work),
                None => fixed += fleet.workers[at_work].go_on(),
            }
        }
        sleep(Duration::from_millis(20));
        if looked_at.elapsed() < BETWEEN_LOOKS {
            continue;
        }
        if fleet.is_drained_after_a_look(&mut projects) && fleet.stays_at_rest() {
            break;
        }
        looked_at = Instant::now();
    }

    assert!(plan.is_empty(), "{plan:?}");
    assert!(fleet.workers.iter_mut().all(|it| !it.has_exited()));
    audit::audit(&fleet, &projects);
}

impl Fleet {
    fn start(repos: usize) -> Self {
        let world = World::init(&["-b", "main"]);
        let (database, temporal) = (Database::start(), Temporal::start());
        let config = format!(
            "{}[temporal]\naddress = '{}'\nheartbeat_timeout = 4\ndeliveries = 20\ngrace = 0\n\
             [timing]\nglance = 0\npoll = {}\n",
            projects::agents(),
            temporal.address(),
            repos / 2
        );
        configure(&world, &config, &database, FIRST_BUDGET);
        let place = world.with_env("DRIVEBY_FORGE_TOKEN", Gitea::shared().token(Who::Bot));
        let active = Server::start_as(&world, &place);
        active.wait_until_active();
        database.witness();
        let balancer = Balancer::before(active.address());
        let token = active.token("hands", "worker", &[]);
        let kit = Kit { url: balancer.url.clone(), token, config };
        let (workers, former_workers, hits, budget_raised_at) = Default::default();
        let progress = (0, Instant::now());
        Self {
            workers,
            former_workers,
            active,
            balancer,
            kit,
            temporal,
            database,
            world,
            hits,
            budget_raised_at,
            progress,
        }
    }

    /// With no worker no attempt ends, so reservations pile up until the budget stops them. A whole
    /// round follows, in which a place is free and only the budget keeps it so.
    fn wait_at_the_first_budget(&mut self) {
        while self.database.number("SELECT max(in_all) FROM witness.charges") < FIRST_BUDGET {
            self.assert_that_it_moves("the budget is not met");
            sleep(BETWEEN_LOOKS);
        }
        self.wait_for_a_whole_round();
    }

    /// Held findings are checked again, one after another, when the last merge has moved their base.
    /// Between two of those nothing is running either.
    fn stays_at_rest(&mut self) -> bool {
        let (events, _) = self.progress;
        self.wait_for_a_whole_round();
        self.database.number("SELECT count(*) FROM events") == events
    }

    fn wait_for_a_whole_round(&mut self) {
        let rounds = |server: &Server| metric(server, "rounds_total").unwrap();
        let wanted = rounds(&self.active) + 2.0;
        while rounds(&self.active) < wanted {
            self.assert_that_it_moves("no round ends");
            sleep(BETWEEN_LOOKS);
        }
    }

    fn assert_that_it_moves(&mut self, what_is_left: impl Debug) {
        let events = self.database.number("SELECT count(*) FROM events");
        if events != self.progress.0 {
            self.progress = (events, Instant::now());
        }
        assert!(self.progress.1.elapsed() < LONGEST_STANDSTILL, "nothing moves: {what_is_left:?}");
    }

    /// The maintainer's and the operator's look.
    fn is_drained_after_a_look(&mut self, projects: &mut [Project]) -> bool {
        let unsettled = self.database.rows(
            "SELECT findings.id, identity, state FROM findings JOIN repos ON repos.id = repo
             WHERE state IN ('new', 'queued', 'working', 'proposed')",
        );
        for (index, project) in projects.iter_mut().enumerate() {
            let identity = format!("127.0.0.1/{}", project.hosted.gitea.project);
            let own: Vec<_> = unsettled.iter().filter(|it| it["identity"] == *identity).collect();
            if own.iter().any(|it| it["state"] == "proposed") {
                project.maintain(own.iter().any(|it| it["state"] != "proposed"), index);
            }
        }
        let spent = self.database.number("SELECT sum(tokens) FROM attempts WHERE running = 0");
        if self.budget_raised_at.is_none() && spent + PER_ATTEMPT > FIRST_BUDGET {
            self.restart_coordinator();
        }
        self.assert_that_it_moves(&unsettled);
        let open = "SELECT (SELECT count(*) FROM proposals WHERE closed = 0) + \
                    (SELECT count(*) FROM attempts WHERE running = 1)";
        unsettled.is_empty() && self.database.number(open) == 0
    }

    /// The worker's fixer is paused. Gives how many fixers were let go on.
    fn suffer(&mut self, fault: Fault, at_work: usize) -> usize {
        let attempt = self.workers[at_work].attempts(TOOK).pop().unwrap();
        let events_before = self.database.number("SELECT count(*) FROM events");
        self.hits.push(Hit { fault, attempt: attempt.clone(), events_before });
        let worker = &mut self.workers[at_work];
        match fault {
            Fault::Kill | Fault::Stop => {
                worker.signal(if fault == Fault::Kill { Signal::KILL } else { Signal::TERM });
                assert_eq!(worker.wait(), (fault == Fault::Stop).then_some(0));
                let is_told = || worker.attempts(HANDED_BACK).contains(&attempt);
                assert!(fault == Fault::Kill || is_told(), "{}", worker.log());
                let successor = WorkProcess::start(&self.world, &self.kit, &[]);
                self.former_workers.push(std::mem::replace(worker, successor));
                0
            }
            Fault::Freeze => {
                worker.signal(Signal::STOP);
                let stale = worker.pauses();
                wait_for_a_time_out(&self.temporal, &attempt);
                worker.signal(Signal::CONT);
                wait_until("the stale attempt stops", || stale.iter().all(|it| !it.exists()));
                0
            }
            Fault::Database => {
                self.database.server.stop();
                let fixed = self.hand_in_during_an_outage(at_work);
                self.database.server.restart();
                fixed
            }
            Fault::Temporal => {
                self.temporal.stop();
                let fixed = self.hand_in_during_an_outage(at_work);
                self.temporal.restart();
                fixed
            }
            Fault::Coordinator => {
                self.active.kill();
                let fixed = self.hand_in_during_an_outage(at_work);
                self.restart_coordinator();
                fixed
            }
            Fault::Takeover => {
                let standby = self.start_standby();
                self.active.kill();
                let fixed = self.workers[at_work].go_on();
                standby.wait_until_active();
                self.balancer.switch_to(standby.address());
                self.active = standby;
                fixed
            }
        }
    }

    fn hand_in_during_an_outage(&self, at_work: usize) -> usize {
        let fixed = self.workers[at_work].go_on();
        sleep(OUTAGE);
        fixed
    }

    fn restart_coordinator(&mut self) {
        self.active.kill();
        let last_charge = || self.database.number("SELECT max(step) FROM witness.charges");
        self.budget_raised_at = self.budget_raised_at.or_else(|| Some(last_charge()));
        configure(&self.world, &self.kit.config, &self.database, LATER_BUDGET);
        self.active.restart();
    }

    /// On another machine: it has the config and the keys, and none of the clones.
    fn start_standby(&self) -> Server {
        self.active.wait_until_active();
        let home = self.world.outside("standby");
        std::fs::create_dir(&home).unwrap();
        for file in ["config.toml", "signing.key", "public-keys"] {
            std::fs::copy(self.world.home().join(file), home.join(file)).unwrap();
        }
        let standby =
            Server::start_as(&self.world, &self.active.place.with_env("DRIVEBY_HOME", home));
        assert_eq!(standby.get("/readyz", None).status, 503);
        standby
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}\nthe coordinator:\n{}", self.hits, last_lines(&self.active.log()));
        }
    }
}

fn configure(world: &World, shared: &str, database: &Database, per_day: usize) {
    world.configure(&format!(
        "{shared}
        [store]
        url = '{}'
        [workers]
        attempts = {ATTEMPTS_OUT}
        per_repo = {OUT_PER_REPO}
        [budget]
        per_attempt = {PER_ATTEMPT}
        repo_per_day = {REPO_BUDGET}
        per_day = {per_day}
        [limits]
        open_proposals = {OPEN_PROPOSALS}
        batch_size = {BATCH_SIZE}
        attempts = {ATTEMPTS_EACH}
        rounds = 1
        nominator_per_hour = 1000",
        database.url
    ));
}
