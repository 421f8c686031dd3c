//! A real PostgreSQL on a loopback port, with a password, and TLS for those who ask.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};

use crate::keeper::{Keeper, on_a_free_port};
use crate::lock;

pub struct Postgres {
    port: u16,
    dir: PathBuf,
    keeper: Mutex<Keeper>,
}

impl Postgres {
    pub const PASSWORD: &str = "only-for-tests-pg1";

    /// One server for all of this process's tests that do not stop it.
    pub fn shared() -> &'static Self {
        static SERVER: OnceLock<Postgres> = OnceLock::new();
        SERVER.get_or_init(Self::start)
    }

    /// A server of the caller's own, which ends when it is dropped.
    pub fn start() -> Self {
        on_a_free_port(Self::try_start)
            .expect("PostgreSQL did not start; `scripts/test` installs it")
    }

    fn try_start(port: u16) -> Option<Self> {
        let mut keeper =
            Keeper::start(include_str!("postgres.sh"), &[&port.to_string(), &Self::PASSWORD])?;
        let server = Self { port, dir: keeper.hear()?.into(), keeper: keeper.into() };
        server.ask("start").map(|_| server)
    }

    fn ask(&self, request: &str) -> Option<String> {
        let answer = lock(&self.keeper).ask(&request.replace('\n', " "))?;
        answer.strip_prefix("ok").map(|said| said.trim().into())
    }

    /// The URL of an empty database, with [`Postgres::PASSWORD`] in it and no query.
    pub fn new_database(&self) -> String {
        self.new_database_with("")
    }

    /// `options` are those of `CREATE DATABASE`.
    pub fn new_database_with(&self, options: &str) -> String {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test{}", MADE.fetch_add(1, Ordering::Relaxed));
        self.sql("/postgres", &format!("CREATE DATABASE {name} TEMPLATE template0 {options}"));
        format!("postgres://driveby:{}@127.0.0.1:{}/{name}", Self::PASSWORD, self.port)
    }

    /// Runs SQL in the database at `url`. Gives rows apart by spaces, and columns apart by `|`.
    pub fn sql(&self, url: &str, sql: &str) -> String {
        let name = url.split('?').next().and_then(|it| it.rsplit('/').next()).unwrap_or(url);
        self.ask(&format!("{name} {sql}")).unwrap_or_else(|| panic!("failed: {sql}"))
    }

    /// As in a crash.
    pub fn stop(&self) {
        self.ask("stop").expect("PostgreSQL did not stop");
    }

    /// Stops it if it runs, and starts it on the same port with the same data.
    pub fn restart(&self) {
        self.ask("stop");
        self.ask("start").expect("PostgreSQL did not start again");
    }

    /// What signed the server's certificate, which names `localhost` alone.
    pub fn root_certificate(&self) -> PathBuf {
        self.dir.join("root.crt")
    }

    pub fn unrelated_certificate(&self) -> PathBuf {
        self.dir.join("stranger.crt")
    }
}
