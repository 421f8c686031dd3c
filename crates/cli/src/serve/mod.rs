//! `driveby serve`: the coordinator behind an HTTP API and a dashboard.

mod app;
mod attempts;
mod auth;
mod carrier;
mod commands;
mod dashboard;
mod engines;
mod front;
mod gossip;
mod health;
mod lead;
mod limits;
mod listen;
mod mcp;
mod metrics;
mod openapi;
mod refusal;
mod routes;
mod webhooks;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

pub(crate) use app::App;
pub(crate) use auth::Holder;
use driveby_engine::{Bell, Code, Engine, Error, new_secret};
use front::Front;
pub(crate) use refusal::Refusal;
pub(crate) use routes::{Access, Content, Route};
use tokio::signal::unix::{SignalKind, signal};

use crate::logs;
use crate::terminal::Terminal;

/// A server that can lead does so before it says where it listens. A standby starts this late.
const TO_TAKE_THE_LEAD: Duration = Duration::from_secs(1);
/// After this the coordinator is left as a crash would leave it, which the next one mends.
const TO_END_A_ROUND: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub(crate) struct ServeArgs {
    /// HOST:PORT, or a port on loopback; port 0 takes any [default: 127.0.0.1:7411]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Print no link that logs in to the dashboard, as when the output goes to a log
    #[arg(long)]
    no_login_link: bool,
}

/// Serves until SIGTERM or Ctrl-C.
pub(crate) fn run(args: ServeArgs, terminal: &Terminal) -> Result<bool, Error> {
    let bell = Bell::default();
    let engine = Engine::served(bell.clone())?;
    let settings = engine.server_settings()?;
    let address = listen::address(args.listen.as_ref().unwrap_or(&settings.listen))?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| cannot_start(&cause))?;
    let (listener, address) = runtime.block_on(async { listen::bind(address) })?;
    logs::start();
    check_store(&engine)?;
    let carrier = carrier::configured(&engine)?;
    let is_one_machine = is_loopback(address) && settings.host_names().is_empty();
    let key = (is_one_machine && !args.no_login_link).then(new_secret).transpose()?;
    let app = App::new(settings, bell.clone())?;
    let front = Front::new(routes::router(&app, &engine, key.as_deref())?, &app.settings);
    drop(engine);

    let stop = runtime.block_on(async { told_to_stop() }).map_err(|cause| cannot_start(&cause))?;
    let coordinator = lead::start(bell.clone(), carrier);
    wait_until(TO_TAKE_THE_LEAD, || bell.is_active());
    announce(address, key.as_deref(), terminal);
    runtime.block_on(listen::answer_until(stop, listener, front, &app.settings));
    bell.stop();
    wait_until(TO_END_A_ROUND, || coordinator.is_finished());
    runtime.shutdown_background();
    tracing::info!("stopped");
    Ok(true)
}

/// A database that is away is waited for. A store that can never be used ends the start.
fn check_store(engine: &Engine) -> Result<(), Error> {
    match engine.grants() {
        Ok(grants) if grants.is_empty() => {
            tracing::info!("other machines will need a token; `driveby token create` makes one");
        }
        Err(fault) if fault.code != Code::Unavailable => return Err(fault),
        _ => {}
    }
    Ok(())
}

fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(crate) struct Listening {
    url: String,
    /// On one machine, an address that logs in to the dashboard.
    login: Option<String>,
}

fn announce(address: SocketAddr, key: Option<&str>, terminal: &Terminal) {
    if !is_loopback(address) {
        tracing::warn!(
            "other machines can reach {address}, and driveby speaks plain HTTP: anyone on the way \
             can read the tokens, unless a reverse proxy in front of it adds TLS"
        );
    }
    let url = format!("http://{address}");
    tracing::info!(url, "listening");
    let said = Listening { login: key.map(|key| dashboard::link(&url, key)), url };
    let dashboard = said.login.as_ref().unwrap_or(&said.url);
    terminal.answer(&said, || format!("Listening on {}\nDashboard: {dashboard}\n", said.url));
}

/// The signals are caught from this call on, and not only once the future is polled.
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    })
}

fn wait_until(longest: Duration, is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < longest {
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn cannot_start(cause: &std::io::Error) -> Error {
    let hint = "check this user's limits on threads and open files";
    Error::new(Code::Fault, format!("the server cannot start: {cause}"), hint)
}
