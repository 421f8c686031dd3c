//! Commands that print signals. The operator's run on this machine, a repository's in the sandbox.

use std::collections::BTreeSet;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use driveby_attempt::{Spec, TrialResult, try_check};
use driveby_core::insight::{Confidence, Observation, Signal};
use driveby_core::{CommitId, Digest, Patch, Timestamp};
use driveby_store::MemoryKind;
use driveby_watch::signals::{MAX_PLUGIN_BYTES, OpenBranch, is_borne_out, parse_plugin_output};
use rustix::process::{Pid, Signal as Kill, kill_process_group};
use serde::{Deserialize, Serialize};

use super::Round;
use super::record::{Reach, Source};
use crate::config::{Delay, Plugin, Timeout};
use crate::{Code, Error, Result};

const DEFAULT_TIMEOUT: Timeout = Timeout(Duration::from_secs(60));
/// Under `run`, unless it says otherwise. A person's own watch always runs it.
const DEFAULT_EVERY: Delay = Delay(15 * 60);

#[derive(Serialize, Deserialize)]
struct LastRun {
    at: Timestamp,
    command: Digest,
    /// If it succeeded.
    on: Option<CommitId>,
}

/// Whose config names a plug-in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Operator,
    Repository,
}

impl Round<'_> {
    pub(super) fn run_plugins(&mut self) -> Result<()> {
        let (operators, repos) = (&self.config.plugins, &self.scene.project.config.watch.plugins);
        for (name, plugin) in operators {
            self.run_if_due(&name.0, plugin, Owner::Operator)?;
        }
        for (name, plugin) in repos.iter().filter(|(name, _)| !operators.contains_key(name)) {
            self.run_if_due(&name.0, plugin, Owner::Repository)?;
        }
        let standing = self.store.standing_insights(self.repo.id)?.into_iter();
        let mut removed: BTreeSet<_> = standing.map(|insight| insight.seen.signal).collect();
        removed.retain(|signal| {
            matches!(signal, Signal::Plugin(_))
                && operators.keys().chain(repos.keys()).all(|name| name.0 != *signal)
        });
        for signal in removed {
            let name = signal.to_string();
            self.stand_down(Source { name: &name, reach: Reach::Repository })?;
            self.store.write(|store| store.forget(self.repo.id, MemoryKind::PluginRun, &name))?;
        }
        Ok(())
    }

    fn run_if_due(&mut self, signal: &Signal, plugin: &Plugin, owner: Owner) -> Result<()> {
        let (name, head) = (signal.to_string(), self.scene.project.head());
        let command = Digest::of(plugin.run.0.as_bytes());
        let last =
            self.store.watch_memory::<LastRun>(self.repo.id, MemoryKind::PluginRun, &name)?;
        if let Some(last) = last.filter(|last| last.command == command) {
            let every = plugin.every.or(self.is_scheduled.then_some(DEFAULT_EVERY));
            let is_early = every.is_some_and(|every| !every.is_due(last.at, self.now));
            // With no network, it sees nothing but the commit.
            if is_early || owner == Owner::Repository && last.on.as_ref() == Some(head) {
                return Ok(());
            }
        }
        self.engine.step(&format!("running {name}"));
        let output = match owner {
            Owner::Operator => self.run_here(plugin),
            Owner::Repository => self.run_confined(plugin),
        };
        let seen = output.and_then(|output| parse_plugin_output(signal, &output).map_err(failed));
        let branches = self.scene.branches();
        let seen =
            seen.map(|all| all.into_iter().map(|it| self.borne_out(it, &branches)).collect());
        let was_read = self.take_in(Source { name: &name, reach: Reach::Repository }, seen)?;
        let last = LastRun { at: self.now, command, on: was_read.then(|| head.clone()) };
        Ok(self
            .store
            .write(|store| store.remember(self.repo.id, MemoryKind::PluginRun, &name, &last))?)
    }

    /// Another clone may yet have what this one lacks, so it is kept, but cannot interrupt.
    fn borne_out(&self, seen: Observation, branches: &[OpenBranch]) -> Observation {
        let project = &self.scene.project;
        let named = branches.iter().filter(|it| seen.concerns.branches.contains(&it.name));
        let heads = [project.head()].into_iter().chain(named.map(|it| &it.head));
        if is_borne_out(project.repo(), &Vec::from_iter(heads), &seen) {
            return seen;
        }
        let message = format!("{} (this clone has no line or commit that it cites)", seen.message);
        let confidence = seen.confidence.min(Confidence::Possible);
        Observation { message, confidence, next_step: None, question: None, ..seen }
    }

    fn run_confined(&self, plugin: &Plugin) -> Result<Vec<u8>> {
        let operator = self.engine.config()?;
        let spec = Spec { setup: None, ..self.scene.project.spec(operator) };
        // The sandbox gives both streams as one.
        let command = format!("exec 2>/dev/null\n{}", plugin.run.0);
        let jobs = [(
            "a plug-in".into(),
            operator.job(&command, plugin.timeout.or(Some(DEFAULT_TIMEOUT))),
        )];
        let mut trials =
            self.engine.with_host(|host| Ok(try_check(&spec, &jobs, &Patch::default(), host)?))?;
        match trials.pop() {
            Some(trial) if trial.result == TrialResult::Passed => Ok(trial.output.into_bytes()),
            trial => Err(failed(trial.and_then(|it| it.reason).unwrap_or_default())),
        }
    }

    /// Not in the repository, whose files could otherwise stand in for the operator's.
    fn run_here(&self, plugin: &Plugin) -> Result<Vec<u8>> {
        let Timeout(limit) = plugin.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &plugin.run.0]).current_dir(self.engine.home.config_dir());
        command.env("DRIVEBY_REPO", &self.repo.identity);
        command.env("DRIVEBY_GIT_DIR", self.scene.project.repo().git_dir());
        command.env("DRIVEBY_HEAD", self.scene.project.head().as_str());
        bounded_output(command, limit)
    }
}

/// At most a byte more than may be parsed. It leaves no process of its group behind.
fn bounded_output(mut command: Command, limit: Duration) -> Result<Vec<u8>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
    let (deadline, mut child) = (Instant::now() + limit, command.spawn().map_err(failed)?);
    let (stdout, (sender, printed)) = (child.stdout.take(), mpsc::channel());
    std::thread::spawn(move || {
        let mut output = Vec::new();
        let read = stdout.map(|it| it.take(MAX_PLUGIN_BYTES as u64 + 1).read_to_end(&mut output));
        sender.send(read.transpose().map(|_| output))
    });
    let output = printed.recv_timeout(limit).ok();
    let is_too_long = matches!(&output, Some(Ok(output)) if output.len() > MAX_PLUGIN_BYTES);
    let mut status = None;
    while status.is_none() && !is_too_long && Instant::now() < deadline {
        status = child.try_wait().map_err(failed)?;
        std::thread::sleep(Duration::from_millis(2));
    }
    let _ = kill_process_group(Pid::from_child(&child), Kill::KILL);
    let _ = child.wait();
    match (output, status) {
        (Some(output), _) if is_too_long => output.map_err(failed),
        (Some(output), Some(status)) if status.success() => output.map_err(failed),
        (_, Some(status)) => Err(failed(format!("it ended with {status}"))),
        _ => Err(failed(format!("it timed out after {} s", limit.as_secs()))),
    }
}

/// A parser's complaint may quote the output.
fn failed(cause: impl ToString) -> Error {
    let hint = "run it by hand to see why; docs/watch.md describes what it must print";
    Error::new(Code::Fault, driveby_spool::redact(&cause.to_string()), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_run_of_format_1_reads_whole() {
        let stored =
            driveby_testkit::Backup::of_format_1().with_json("kind", MemoryKind::PluginRun);
        stored.reads_whole::<LastRun>("watch_memory", "body");
    }
}
