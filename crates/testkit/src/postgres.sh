# shellcheck shell=sh
# PORT PASSWORD: makes a server and prints its directory. Then it takes `start`, `stop` or
# `DATABASE SQL`, a line at a time, and answers each with `ok OUTPUT` or `failed`. It clears
# everything away when its input closes, which happens however the tests end.
set -eu

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$bin/initdb" ] || bin=$(dirname "$(command -v initdb)")
dir=$(mktemp -d /tmp/driveby-pg.XXXXXX)
cd "$dir"
as=
# PostgreSQL refuses to run as root.
[ "$(id -u)" != 0 ] || as="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
pg() {
    program=$1
    shift
    # shellcheck disable=SC2086 # a word for each argument
    $as "$bin/$program" "$@" </dev/null
}
trap 'pg pg_ctl -D data -m immediate stop >/dev/null 2>&1 || true; rm -rf "$dir"' EXIT
trap exit HUP INT PIPE TERM

certify() {
    name=$1
    shift
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3 \
        -subj "/CN=$name" -keyout "$name.key" -out "$name.crt" "$@" 2>/dev/null
}
certify root
certify stranger
certify server -CA root.crt -CAkey root.key \
    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
echo "$2" >password
[ -z "$as" ] || chown -R nobody .

pg initdb -D data -U driveby --pwfile password -A trust -E UTF8 --locale=C --no-sync >/dev/null
# SCRAM is slow in an unoptimised client, so only TLS asks for it.
cat >data/pg_hba.conf <<HBA
local all all trust
hostssl all all 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 password
HBA
cat >>data/postgresql.conf <<CONF
listen_addresses = '127.0.0.1'
port = $1
unix_socket_directories = '$dir'
max_connections = 200
fsync = off
ssl = on
ssl_cert_file = '$dir/server.crt'
ssl_key_file = '$dir/server.key'
CONF
echo "$dir"

while read -r verb sql; do
    if said=$(case $verb in
        start) pg pg_ctl -D data -l log -w -t 180 start >/dev/null ;;
        stop) pg pg_ctl -D data -m immediate -w stop >/dev/null ;;
        *) pg psql -XqAt -R ' ' -h "$dir" -p "$1" -U driveby -d "$verb" -c "$sql" ;;
        esac); then
        echo "ok $(printf %s "$said" | tr '\n' ' ')"
    else
        echo failed
    fi
done
