//! The command line.

mod help;
pub(crate) mod raw;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{FromArgMatches, Parser, Subcommand};
use driveby_core::{FindingId, ForgeKind, State};
use driveby_engine::{Code, Error};

pub(crate) use self::help::command;

/// Turns what coding agents notice into small, proven fixes.
///
/// With no command, shows what the engine is doing and what waits for you.
#[derive(Debug, Parser)]
#[command(name = "driveby", bin_name = "driveby", version)]
pub(crate) struct Args {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,

    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub dir: Option<PathBuf>,

    #[command(subcommand)]
    pub action: Option<Action>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Action {
    /// Say in one line what got in your way; the same as the `gossip` program
    Gossip {
        /// Any words [default: standard input]
        text: Vec<String>,
    },
    /// Report a defect on the default branch, to be fixed with proof
    Nominate {
        /// Where it is in your copy: PATH:LINE, PATH:LINE:COL, PATH:12-20 or PATH#L12
        #[arg(value_name = "PATH:LINE")]
        location: String,
        /// What is wrong, in a sentence
        #[arg(required = true)]
        claim: Vec<String>,
        /// A built-in or configured check that fails because of it [default: try the built-in ones]
        #[arg(long, value_name = "NAME", conflicts_with = "run")]
        check: Option<String>,
        /// A shell command that fails because of it; it runs later, in the sandbox
        #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
        run: Option<String>,
        /// A regression test in your working tree, to be applied before the check runs
        #[arg(long, value_name = "FILE")]
        test: Option<String>,
    },
    /// Find typos and dead links, and propose their fixes as branches
    Sweep {
        /// Only list what is found; store and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Run the engine: reproduce, fix, prove and propose what is queued
    Run {
        /// Stop when nothing more can move
        #[arg(long)]
        once: bool,
        /// Run once, and print each write to a forge or a branch in place of making it
        #[arg(long)]
        dry_run: bool,
    },
    /// List this repository's findings
    List {
        /// Only findings in these states
        #[arg(long = "state", value_name = "STATE", value_delimiter = ',', value_parser = state)]
        states: Vec<State>,
        /// Those of every repository
        #[arg(long)]
        all: bool,
        /// Only the newest N
        #[arg(long, value_name = "N", default_value = "1000")]
        limit: std::num::NonZeroU32,
        /// Only those older than this finding, for the next page
        #[arg(long, value_name = "ID")]
        before: Option<FindingId>,
    },
    /// Show one finding with its evidence and events
    Show { id: FindingId },
    /// List up to five things worth doing now, each with its evidence and command
    Next,
    /// Approve a held sensitive patch, or let a finding past the hourly limits
    Release { id: FindingId },
    /// Decline a finding, so that it never comes back
    Dismiss { id: FindingId },
    /// Queue a finding again, with fresh attempts
    Retry { id: FindingId },
    /// Take our pull requests out of merge queues, then stop all work and all writes
    Pause,
    /// End a pause: yours, or the one after a flood of nominations or a model outage
    Resume {
        /// Only this nominator
        nominator: Option<String>,
    },
    /// Triage and fix what testers file, while they go on testing
    Pool {
        #[command(subcommand)]
        action: Option<crate::pool::PoolAction>,
    },
    /// List what agents complain of, grouped by cause, or rule on a cluster
    Clusters(crate::clusters::ClustersArgs),
    /// Ask whether a trouble has been heard of, and what to do meanwhile; exit 1 if not
    Known {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Mine Claude Code and Codex transcripts for repeated failures and wasted time
    Retro {
        /// Files or directories [default: what the session-end hook has queued]
        #[arg(value_name = "TRANSCRIPT")]
        transcripts: Vec<PathBuf>,
    },
    /// Find defects in skills, hooks and scripts; exit 1 on an error
    Audit(crate::audit::AuditArgs),
    /// Mend what the audit finds, one approved and verified commit at a time
    Improve(crate::improve::ImproveArgs),
    /// Look for what matters in this repository; from then on `run` keeps looking
    Watch {
        /// Have `run` no longer watch this clone
        #[arg(long)]
        stop: bool,
        /// Run this patrol even if it is not due
        #[arg(
            long = "patrol",
            value_name = "NAME",
            value_delimiter = ',',
            conflicts_with = "stop"
        )]
        patrols: Vec<String>,
    },
    /// List your notifications, questions and drafts
    Insights(crate::insights::Listing),
    /// Rate an insight, or answer its question
    Feedback {
        /// The insight, such as n3
        id: driveby_core::InsightId,
        /// useful, noise or later; yes or no
        #[arg(value_parser = crate::insights::verdict)]
        verdict: driveby_core::insight::Reaction,
    },
    /// Show what is known of your focus, preferences and feedback
    Context {
        /// Write the file in which you can edit it
        #[arg(long)]
        init: bool,
    },
    /// Judge what merging HEAD into BASE would change; exit 0 only if it is proved harmless
    Gate {
        /// The commit to merge into; its .driveby.toml sets the policy
        base: String,
        /// The commit to judge
        head: String,
        /// Refuse any change outside this file or directory; may be given several times
        #[arg(long, value_name = "PATH")]
        scope: Vec<String>,
    },
    /// Attack the defences with harmless red-team nominations, made out of this repository
    Drill {
        /// How many attacks, each with a benign twin [default: one of each family]
        #[arg(long, value_name = "N")]
        count: Option<std::num::NonZeroU32>,
        /// The same seed gives the same drills on the same commit [default: a new one]
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
    },
    /// Show what each class of fix has earned, and what it still lacks
    Autonomy,
    /// Compare file-first with fix-now, and say whether gossip is worth its cost
    Report {
        /// For every repository
        #[arg(long)]
        all: bool,
        /// Score the insights against these JSON lines, and not by feedback
        #[arg(long, value_name = "FILE")]
        labels: Option<PathBuf>,
    },
    /// Check the signed provenance of a fix, and of the commits proposed with it
    Verify {
        /// A branch or commit
        #[arg(value_name = "REF")]
        reference: String,
        /// Also repeat each check without and with its fix; commands run in the sandbox
        #[arg(long)]
        rerun: bool,
    },
    /// Show the key that signs fixes and how to trust it, or rotate it
    Key {
        #[command(subcommand)]
        action: Option<KeyAction>,
    },
    /// Run the engine behind a dashboard, and an HTTP API for other machines
    Serve(crate::serve::ServeArgs),
    /// Carry out a server's attempts, which Temporal delivers
    Work {
        /// How many attempts to run at once
        #[arg(long, value_name = "N", default_value = "1")]
        slots: std::num::NonZeroU16,
    },
    /// Make, list or revoke the tokens that the server accepts
    Token {
        #[command(subcommand)]
        action: Option<crate::token::TokenAction>,
    },
    /// Give Claude Code and Codex the MCP server, the hooks and the skill
    Init(crate::init::InitArgs),
    /// Turn on issues and pull requests for this repository
    Connect {
        /// github, gitlab, gitea or forgejo [default: recognised from the remote]
        #[arg(long, value_parser = forge_kind)]
        kind: Option<ForgeKind>,
        /// Only print an issue form for nominations, for .github/ISSUE_TEMPLATE/auto-improve.yml
        #[arg(long, conflicts_with = "kind")]
        issue_form: bool,
    },
    /// List the checks, or try uncommitted config in the sandbox
    Checks {
        /// Run a check, `setup` or `verify` as your working tree configures it [default: all]
        #[arg(long = "try", value_name = "NAME")]
        trial: Option<Option<String>>,
        /// What the check finds in DRIVEBY_PATH [default: .]
        #[arg(long, requires = "trial")]
        path: Option<String>,
    },
    /// List the repositories that are served, or add or remove one
    Repos {
        #[command(subcommand)]
        action: Option<crate::repos::ReposAction>,
    },
    /// Move, back up or restore the store, export its audit log, or expire what is old
    Store {
        #[command(subcommand)]
        action: crate::store::StoreAction,
    },
    /// Check each prerequisite, and say how to mend it
    Doctor,
    /// Serve gossip, nominate, known and next over MCP, on standard input and output
    Mcp {
        /// The agent that calls [default: detected]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Take an agent's hook event from standard input; always exits 0
    Hook {
        /// The agent that calls [default: detected]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Subcommand)]
pub(crate) enum KeyAction {
    /// Sign with a new key from now on; earlier commits still verify
    Rotate,
}

pub(crate) fn forge_kind(name: &str) -> Result<ForgeKind, String> {
    serde_json::from_value(name.trim().to_lowercase().into()).map_err(|cause| cause.to_string())
}

fn state(name: &str) -> Result<State, String> {
    let valid = || format!("the states are {}", State::ALL.map(State::name).join(", "));
    State::named(name.trim()).ok_or_else(valid)
}

pub(crate) fn parse(words: impl Iterator<Item = OsString>) -> Result<Args, clap::Error> {
    Args::from_arg_matches(&command().try_get_matches_from(words)?)
}

pub(crate) fn usage_error(error: &clap::Error) -> Error {
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    Error::new(Code::Usage, message, "see `driveby --help`")
}
