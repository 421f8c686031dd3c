//! `driveby store`: its arguments, and the audit log as a stream.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;

use clap::Subcommand;
use driveby_engine::commands::{BackUp, Expire, Export, LogPage, MoveStore, Restore};
use driveby_engine::{Code, Error};

use crate::capture::BAD_INPUT_OR_FAULT;
use crate::session::Session;

#[derive(Debug, Subcommand)]
pub(crate) enum StoreAction {
    /// Move the SQLite store, whole, to an empty PostgreSQL database
    Move {
        /// postgres://USER:PASSWORD@HOST/DATABASE [default: DRIVEBY_DATABASE_URL, or the config's]
        url: Option<String>,
    },
    /// Write a snapshot of the store, without the signing key and the config; a server may run
    Backup { file: PathBuf },
    /// Fill an empty store of either kind from a back-up
    Restore { file: PathBuf },
    /// Print the audit log as JSON lines, oldest first
    Export {
        /// Only the events after the one with this id
        #[arg(long, value_name = "ID", default_value_t = 0, hide_default_value = true)]
        after: u64,
        /// Only those from this date or time on; with no zone it is in UTC
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
    },
    /// Remove old gossip and logs now, as a running engine does once a day
    Expire {
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) fn run(action: StoreAction, session: &Session<'_>) -> Result<bool, Error> {
    match action {
        StoreAction::Move { url } => session.call(MoveStore { url }),
        StoreAction::Backup { file } => session.call(BackUp { file }),
        StoreAction::Restore { file } => session.call(Restore { file }),
        StoreAction::Export { after, since } => export(after, since, session).map(|()| true),
        StoreAction::Expire { dry_run } => session.call(Expire { dry_run }),
    }
}

fn export(after: u64, since: Option<String>, session: &Session<'_>) -> Result<(), Error> {
    let page =
        |after| session.engine.dispatch(Export { after, since: since.clone() }, &session.caller);
    match print_log(page(after)?, page, session.terminal.is_json()) {
        Ok(None) => Ok(()),
        // A second document must not follow the first.
        Ok(Some(_)) if session.terminal.is_json() => std::process::exit(BAD_INPUT_OR_FAULT.into()),
        Ok(Some(error)) => Err(error),
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(cause) => {
            let hint = "check the free space, and go on with --after and the last whole line's id";
            Err(Error::new(Code::Fault, format!("cannot write the log: {cause}"), hint))
        }
    }
}

/// Gives the error that cut it short, which a document also holds as `error`.
fn print_log(
    mut page: LogPage,
    fetch: impl Fn(u64) -> Result<LogPage, Error>,
    is_a_document: bool,
) -> io::Result<Option<Error>> {
    let mut out = BufWriter::new(io::stdout().lock());
    let (opening, between, after_each) =
        if is_a_document { ("{\"events\": [\n", ",\n", "") } else { ("", "", "\n") };
    write!(out, "{opening}")?;
    let mut before = "";
    let error = loop {
        for event in &page.events {
            write!(out, "{before}{}{after_each}", serde_json::to_string(event)?)?;
            before = between;
        }
        match page.next.map(&fetch).transpose() {
            Ok(Some(next)) => page = next,
            ended => break ended.err(),
        }
    };
    match &error {
        _ if !is_a_document => {}
        None => writeln!(out, "\n]}}")?,
        Some(error) => writeln!(out, "\n], \"error\": {}}}", serde_json::to_string(error)?)?,
    }
    out.flush().map(|()| error)
}
