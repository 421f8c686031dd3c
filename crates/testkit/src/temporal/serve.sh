# shellcheck shell=sh
# PROGRAM PORT: runs Temporal's development server. Each line of input, `start` or `stop`, is
# answered once it is done. It clears everything away when its input closes, which happens however
# the tests end.
set -eu

dir=$(mktemp -d /tmp/driveby-temporal.XXXXXX)
server=
stop() {
    [ -z "$server" ] || { kill -9 "$server" && wait "$server"; } 2>/dev/null || true
    server=
}
trap 'stop; rm -rf "$dir"' EXIT
trap exit HUP INT PIPE TERM
export HOME="$dir"

while read -r order; do
    stop
    if [ "$order" = start ]; then
        "$1" server start-dev --headless --ip 127.0.0.1 --port "$2" --db-filename "$dir/db" \
            --sqlite-pragma journal_mode=wal --sqlite-pragma synchronous=off \
            </dev/null >"$dir/log.txt" 2>&1 &
        server=$!
        # It prints its address once it answers.
        until grep -qs "Server:.*:$2" "$dir/log.txt"; do
            kill -0 "$server" 2>/dev/null || { tail -n 20 "$dir/log.txt" >&2 && exit 1; }
            sleep 0.05
        done
        rm "$dir/log.txt"
    fi
    echo "$order"
done
