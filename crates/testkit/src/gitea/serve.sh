# shellcheck shell=sh
# PROGRAM PORT PASSWORD: starts Gitea and prints its administrator's token. It clears everything
# away when its input closes, which happens however the tests end.
set -eu

dir=$(mktemp -d /tmp/driveby-gitea.XXXXXX)
server=
finish() {
    [ -z "$server" ] || kill -9 "$server" 2>/dev/null || true
    cd /
    # A git hook may outlive the server by a moment.
    rm -rf "$dir" 2>/dev/null || { sleep 2 && rm -rf "$dir"; }
}
trap finish EXIT
trap exit HUP INT PIPE TERM

cd "$dir"
mkdir -p custom/conf
cat >custom/conf/app.ini <<INI
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $2
ROOT_URL = http://127.0.0.1:$2/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2\$2\$16
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
INI

program=$1
as=
if [ "$(id -u)" = 0 ]; then
    # Gitea refuses to run as root, and its new user may be unable to reach where it is installed.
    chown -R nobody .
    as="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
    program=$dir/gitea
    # shellcheck disable=SC2086 # a word for each argument
    { ln "$1" "$program" 2>/dev/null && $as test -x "$program"; } ||
        { rm -f "$program" && install -m 755 "$1" "$program"; }
fi
# shellcheck disable=SC2086
USER=$($as id -un)
export USER HOME="$dir" GITEA_WORK_DIR="$dir"

failed() {
    tail -n 20 log.txt >&2
    exit 1
}
$as "$program" migrate >log.txt 2>&1 || failed
$as "$program" admin user create --admin --username boss --password "$3" \
    --email boss@example.invalid --must-change-password=false --access-token \
    --access-token-scopes all >log.txt 2>&1 || failed
token=$(grep -Eo '[0-9a-f]{40}' log.txt) || failed

$as "$program" web >log.txt 2>&1 &
server=$!
exec 3<&0
{ cat <&3 && kill $$; } >/dev/null 2>&1 &
echo "$token"
wait "$server" || failed
