//! `scripts/trial`, from its start to Ctrl-C.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process_group};

use super::work_process::TOOK;
use crate::forge::Hosted;
use crate::world::{TYPO, id, text, wait_until};

/// Stops the trial as Ctrl-C does, even if the test fails.
struct Trial(std::process::Child);

impl Drop for Trial {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill_process_group(Pid::from_child(&self.0), Signal::INT).unwrap();
            wait_until("the trial ends", || self.0.try_wait().unwrap().is_some());
        }
    }
}

/// The names of the processes whose working directory is or was in `dir`.
fn at_work_in(dir: &str) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
    let is_there = |cwd: std::path::PathBuf| cwd.to_string_lossy().starts_with(dir);
    let there = processes.filter(|it| fs::read_link(it.join("cwd")).is_ok_and(is_there));
    there.filter_map(|it| Some(fs::read_to_string(it.join("comm")).ok()?.trim().into())).collect()
}

#[test]
fn one_command_brings_up_a_fleet_that_fixes_a_typo_and_ctrl_c_leaves_nothing() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let world = &hosted.world;
    let output = world.outside("trial.out");
    let file = File::create(&output).unwrap();
    // Tests that run as a background job inherit an ignored SIGINT, which no shell can trap.
    let mut script = hosted.command("env");
    script.arg("--default-signal=INT");
    script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/trial"));
    let (config, forge) = (world.outside("trial.toml"), hosted.gitea.gitea.url());
    fs::write(&config, format!("[forges.'127.0.0.1']\nurl = '{forge}'")).unwrap();
    script.arg(config).env("DRIVEBY", env!("CARGO_BIN_EXE_driveby")).process_group(0);
    // Those of the user's real fleet must play no part.
    script.env("DRIVEBY_TEMPORAL_ADDRESS", "no address").env("DRIVEBY_TEMPORAL_API_KEY", "a key");
    let mut trial = Trial(script.stderr(file.try_clone().unwrap()).stdout(file).spawn().unwrap());
    let said = || fs::read_to_string(&output).unwrap();
    wait_until("it is up", || {
        assert!(trial.0.try_wait().unwrap().is_none(), "{}", said());
        said().contains("Ctrl-C")
    });
    let after =
        |label| said().split_once(label).unwrap().1.lines().next().unwrap().trim().to_owned();
    let (url, logs) = (after("DRIVEBY_URL="), after("Logs:"));
    let client =
        |token| world.with_env("DRIVEBY_URL", &url).with_env("DRIVEBY_TOKEN", after(token));
    let (operator, agent) = (client("DRIVEBY_TOKEN="), client("Give agents this one:"));
    assert_eq!(agent.at(world.outside("user")).ok(&[])["engine_running"], true);
    let tokens = operator.ok(&["token", "list"]).to_string();
    assert!(tokens.contains("worker-1") && tokens.contains("worker-2"), "{tokens}");
    let refused = agent.call(&["token", "list"]).exits(2).json();
    assert_eq!(text(&refused["error"]["code"]), "forbidden");

    operator.ok(&["connect"]);
    let finding = agent.nominate("a.md:1", &["--check", "typo"]);
    operator.ok(&["release", &id(&finding)]);
    wait_until("it is proposed", || agent.show(&finding)["state"] == "proposed");
    hosted.only_pull();
    let log_of = |worker| fs::read_to_string(format!("{logs}/worker-{worker}.log")).unwrap();
    assert!((log_of(1) + &log_of(2)).contains(TOOK));

    let dir = logs.strip_suffix("/logs").unwrap();
    let running = at_work_in(dir);
    let count = |name| running.iter().filter(|it| *it == name).count();
    assert!(
        count("driveby") >= 3 && count("temporal") == 1 && count("postgres") > 0,
        "{running:?}"
    );
    drop(trial);
    wait_until("nothing of it runs", || at_work_in(dir).is_empty());
    assert!(!Path::new(dir).exists() && !world.home().exists(), "{}", said());
}
