# shellcheck shell=bash
# What the server's benchmarks share: a scratch directory, a server, and a PostgreSQL of their own.
driveby=$(realpath "$(command -v "${DRIVEBY:-driveby}")")
unset DRIVEBY_URL DRIVEBY_TOKEN DRIVEBY_DATABASE_URL DRIVEBY_INSIDE_AGENT
# Not in /tmp, which may be memory, where a sync costs nothing.
scratch=$(mktemp -d "${SCRATCH:-/var/tmp}/driveby-bench.XXXXXX")
chmod 755 "$scratch"
server=

as_postgres() {
  local program
  program=$(pg_config --bindir)/$1
  shift
  if [ "$(id -u)" = 0 ]; then
    (cd / && setpriv --reuid postgres --regid postgres --clear-groups "$program" "$@")
  else
    "$program" "$@"
  fi
}

# With its defaults, fsync among them. Sets DRIVEBY_DATABASE_URL.
start_postgres() {
  local data=$scratch/postgres
  mkdir "$data"
  [ "$(id -u)" != 0 ] || chown postgres "$data"
  as_postgres initdb -D "$data" -U driveby --auth trust --no-sync >/dev/null
  as_postgres pg_ctl -D "$data" -l "$data/log" -w -o "-c listen_addresses= -k $data" start >/dev/null
  export DRIVEBY_DATABASE_URL="postgres:///postgres?host=$data&user=driveby"
}

# Sets `server` and `url`, once it is the active coordinator.
start_server() {
  : >"$scratch/server.out"
  "$driveby" serve --listen 127.0.0.1:0 >"$scratch/server.out" 2>"$scratch/server.log" &
  server=$!
  until url=$(sed -n 's/^Listening on //p' "$scratch/server.out") && [ -n "$url" ] &&
    curl -fs --noproxy '*' -o /dev/null "$url/readyz"; do
    kill -0 "$server" 2>/dev/null || { tail "$scratch/server.log" >&2 && exit 2; }
    sleep 0.1
  done
}

kill_server() {
  [ -z "$server" ] || { kill -9 "$server" && wait "$server"; } 2>/dev/null || true
  server=
}

# NAME ROLE [OPTION...]
token() {
  "$driveby" --json token create "$1" --role "${@:2}" | jq -r .token
}

# Sets `sql` to the database's own shell, which takes a statement as its next word.
choose_shell() {
  if [ -n "${DRIVEBY_DATABASE_URL:-}" ]; then
    sql=("$(pg_config --bindir)/psql" -XAt "$DRIVEBY_DATABASE_URL" -c)
  else
    # shellcheck disable=SC2034 # it is for the benchmark to use
    sql=(sqlite3 "$DRIVEBY_HOME/store.db")
  fi
}

clean_up() {
  kill_server
  if [ -e "$scratch/postgres/postmaster.pid" ]; then
    as_postgres pg_ctl -D "$scratch/postgres" -m immediate stop >/dev/null
  fi
  rm -rf "$scratch"
}
trap clean_up EXIT
