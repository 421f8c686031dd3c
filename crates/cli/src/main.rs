//! The `driveby` binary: it parses, calls the engine and prints. No rule lives here.

mod args;
mod audit;
mod capture;
mod clusters;
mod dialogue;
mod hook;
mod improve;
mod init;
mod insights;
mod later_session;
mod logs;
mod mcp;
mod pages;
mod pool;
mod render;
mod repos;
mod sender;
mod serve;
mod session;
mod store;
mod temporal;
mod terminal;
mod token;
mod work;

use std::process::ExitCode;

use args::{Action, Args, KeyAction, raw};
use capture::BAD_INPUT_OR_FAULT;
use driveby_engine::commands::{
    Autonomy, Connect, Doctor, Drill, Feedback, Judge, Key, Known, List, ListChecks, Next,
    Nominate, NominateOrSpool, OfferIssueForm, Pause, Report, Resume, Retro, Rule, Ruling, Run,
    Show, ShowContext, Status, StopWatching, Sweep, TryChecks, Verify, Watch,
};
use driveby_engine::{Code, Error};
use session::{Session, directory};
use terminal::Terminal;

const NO: u8 = 1;

fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    #[allow(unsafe_code, reason = "no safe call removes a variable from the environment")]
    unsafe {
        driveby_engine::withhold_database_url();
    }
    driveby_engine::run_helper_if_asked();
    if let Some(dir) = sender::asked_for() {
        return sender::run(&dir);
    }
    if let Some(args) = raw::for_gossip() {
        return capture::run(args);
    }
    if raw::asks_for_the_hook() {
        return hook::run();
    }
    let parsed = args::parse(raw::typed());
    let json = parsed.as_ref().map_or_else(|_| raw::asks_for_json(), |args| args.json);
    let terminal = Terminal::new(json);
    let outcome = match parsed {
        Ok(args) => run(args, &terminal),
        Err(error) if json && error.use_stderr() => Err(args::usage_error(&error)),
        Err(error) => error.exit(),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => NO.into(),
        Err(error) => {
            terminal.error(&error);
            if error.code.is_negative_answer() { NO } else { BAD_INPUT_OR_FAULT }.into()
        }
    }
}

fn run(args: Args, terminal: &Terminal) -> Result<bool, Error> {
    if let Some(Action::Gate { base, head, scope }) = args.action {
        let judged = Judge { base, head, scope }.in_directory(&directory(args.dir)?)?;
        return Ok(terminal.print(&judged));
    }
    if let Some(Action::Mcp { agent }) = args.action {
        return mcp::serve(agent, directory(args.dir)?).map(|()| true);
    }
    let session = Session::open(args.dir, terminal)?;
    let Some(action) = args.action else { return session.call(Status) };
    match action {
        Action::Gossip { .. } => {
            Err(Error::new(Code::Usage, "`gossip` must come first", "see `gossip --help`"))
        }
        Action::Nominate { location, claim, check, run, test } => {
            let claim = claim.join(" ");
            let nomination = NominateOrSpool(Nominate { location, claim, check, run, test });
            session
                .call(nomination)
                .inspect(|_| capture::courier::send_what_waits(session.caller.dir()))
        }
        Action::Sweep { dry_run } => session.call(Sweep { dry_run }),
        Action::Run { once, dry_run } => session.call(Run { once, dry_run }),
        Action::Pool { action } => pool::run(action, &session),
        Action::Pause => session.call(Pause),
        Action::Connect { issue_form: true, .. } => session.call(OfferIssueForm),
        Action::Connect { kind, .. } => session.call(Connect { kind }),
        Action::List { states, all, limit, before } => {
            pages::findings(&session, List { states, all_repos: all, limit: None, before }, limit)
        }
        Action::Show { id } => session.call(Show { id }),
        Action::Release { id } => session.call(Rule::new(id, Ruling::Release)),
        Action::Dismiss { id } => session.call(Rule::new(id, Ruling::Dismiss)),
        Action::Retry { id } => session.call(Rule::new(id, Ruling::Retry)),
        Action::Resume { nominator } => session.call(Resume { nominator }),
        Action::Clusters(clusters) => clusters::run(clusters, &session),
        Action::Retro { transcripts } => session.call(Retro { transcripts }),
        Action::Next => session.call(Next),
        Action::Known { text } => session.call(Known { text: text.join(" ") }),
        Action::Gate { .. } => unreachable!("it needs no engine, and is answered above"),
        Action::Verify { reference, rerun } => session.call(Verify { reference, rerun }),
        Action::Key { action: None } => session.call(Key { rotate: false }),
        Action::Key { action: Some(KeyAction::Rotate) } => session.call(Key { rotate: true }),
        Action::Drill { count, seed } => session.call(Drill { count, seed }),
        Action::Autonomy => session.call(Autonomy),
        Action::Report { all, labels } => session.call(Report { all_repos: all, labels }),
        Action::Watch { stop: false, patrols } => session.call(Watch { patrols }),
        Action::Watch { stop: true, .. } => session.call(StopWatching),
        Action::Insights(listing) => insights::list(listing, &session),
        Action::Feedback { id, verdict } => session.call(Feedback { id, verdict }),
        Action::Context { init } => session.call(ShowContext { init }),
        Action::Checks { trial: None, .. } => session.call(ListChecks),
        Action::Checks { trial: Some(name), path } => session.call(TryChecks { name, path }),
        Action::Init(options) => init::run(options, &session),
        Action::Mcp { .. } | Action::Hook { .. } => unreachable!("these are answered earlier"),
        Action::Improve(args) => improve::run(args, &session),
        Action::Audit(args) => audit::run(args, &session),
        Action::Serve(args) => serve::run(args, terminal),
        Action::Work { slots } => work::run(slots, terminal),
        Action::Token { action } => token::run(action, &session),
        Action::Repos { action } => repos::run(action, &session),
        Action::Store { action } => store::run(action, &session),
        Action::Doctor => session.call(Doctor),
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), "driveby", &mut script);
            let script = String::from_utf8_lossy(&script);
            terminal.answer(&serde_json::json!({ "script": script }), || script.to_string());
            Ok(true)
        }
    }
}
