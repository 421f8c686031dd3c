//! Empty databases. The PostgreSQL server lives exactly as long as this process.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use driveby_store::{Store, StoreError};
use tempfile::TempDir;

/// Starts a server on a private socket, prints the socket's directory, and clears everything away
/// when its input closes, which happens however the tests end.
const SERVE: &str = r#"set -eu
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$bin/initdb" ] || bin=$(dirname "$(command -v initdb)")
dir=$(mktemp -d /tmp/driveby-pg.XXXXXX)
cd "$dir"
if [ "$(id -u)" = 0 ]; then
    # PostgreSQL refuses to run as root.
    chown nobody .
    pg() { setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@" > /dev/null; }
else
    pg() { "$@" > /dev/null; }
fi
trap 'pg "$bin/pg_ctl" -D data -m immediate stop 2>&1 || true; rm -rf "$dir"' EXIT
trap exit HUP INT TERM
pg "$bin/initdb" -D data -U driveby -A trust -E UTF8 --locale=C --no-sync
pg "$bin/pg_ctl" -D data -l log -w -o "-k $dir -c listen_addresses= -c fsync=off" start
echo "$dir"
cat > /dev/null"#;

fn server() -> &'static str {
    static SERVER: OnceLock<(Child, String)> = OnceLock::new();
    let (_, socket_dir) = SERVER.get_or_init(|| {
        let mut sh = Command::new("sh");
        sh.args(["-c", SERVE]).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let mut child = sh.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (child, line.trim().into())
    });
    assert!(!socket_dir.is_empty(), "PostgreSQL did not start; `scripts/test` installs it");
    socket_dir
}

pub(crate) enum Database {
    Sqlite { file: PathBuf, _dir: TempDir },
    Postgres { address: String },
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self::Sqlite { file: dir.path().join("store.db"), _dir: dir }
    }

    pub(crate) fn postgres() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test{}", MADE.fetch_add(1, Ordering::Relaxed));
        let named = |name| Self::Postgres {
            address: format!("host={} user=driveby dbname={name}", server()),
        };
        named("postgres").execute(&format!("CREATE DATABASE {name} TEMPLATE template0"));
        named(&name)
    }

    pub(crate) fn try_open(&self) -> Result<Store, StoreError> {
        match self {
            Self::Sqlite { file, .. } => Store::sqlite(file),
            Self::Postgres { address } => Store::postgres(address),
        }
    }

    pub(crate) fn open(&self) -> Store {
        self.try_open().unwrap()
    }

    /// Goes behind the store's back.
    pub(crate) fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite { file, .. } => {
                rusqlite::Connection::open(file).unwrap().execute_batch(sql).unwrap();
            }
            Self::Postgres { address } => {
                let mut client = postgres::Client::connect(address, postgres::NoTls).unwrap();
                client.batch_execute(sql).unwrap();
            }
        }
    }
}
