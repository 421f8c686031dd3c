# shellcheck shell=sh
# Installs what a Debian or Ubuntu machine lacks, and nothing that it has. Sourced by the scripts
# beside it, which set `root` to the top of this repository first.

say() {
    printf '%s\n' "$*" >&2
}

fail() {
    say "error: $*"
    exit 2
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# VERSION LEAST
is_at_least() {
    [ -n "$1" ] && [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$2" ]
}

# The first number with a dot in what COMMAND... prints, or nothing.
version_of() {
    "$@" 2>/dev/null | grep -Eo '[0-9]+(\.[0-9]+)+' | head -n 1
}

missing=

# PACKAGES COMMAND...: notes that PACKAGES are missing, unless COMMAND succeeds.
want() {
    packages=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $packages"
}

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@"
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi >&2
}

install_missing() {
    [ -n "$missing" ] || return 0
    has apt-get || fail "there is no apt-get here; install these another way:$missing"
    [ "$(id -u)" = 0 ] || has sudo || fail "there is no sudo here; as root, run: apt-get install$missing"
    say "Installing:$missing"
    # One unreachable source fails the update, though the packages may come from another.
    apt_get update || true
    # shellcheck disable=SC2086 # a word for each package
    apt_get install -y --no-install-recommends $missing || fail "cannot install:$missing"
    missing=
}

# The bundled SQLite and the parsers are C.
want_build_tools() {
    want git has git
    want build-essential sh -c 'echo "#include <stdio.h>" | cc -E -'
}

# VERSION [COMPONENT]...: whether cargo is that new and has each COMPONENT's command.
rust_will_do() {
    is_at_least "$(version_of rustc --version)" "$1" && has cargo || return 1
    shift
    for component; do
        cargo "${component#rust}" --version >/dev/null 2>&1 || return 1
    done
}

# [COMPONENT]...: the user's default toolchain and shell profile stay as they are.
provide_rust() {
    least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "${root:?}/Cargo.toml")
    rust_will_do "$least" "$@" && return
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    rust_will_do "$least" "$@" && return

    if ! has rustup; then
        want curl has curl
        want ca-certificates test -s /etc/ssl/certs/ca-certificates.crt
        install_missing
        say "Installing rustup"
        installer=$(curl --proto '=https' --tlsv1.2 -fsSL https://sh.rustup.rs) ||
            fail "cannot download rustup; install Rust $least or later and run this again"
        printf '%s\n' "$installer" | RUSTUP_INIT_SKIP_PATH_CHECK=yes \
            sh -s -- -y --no-modify-path --profile minimal --default-toolchain "$least.0" >&2
    fi
    export RUSTUP_TOOLCHAIN="$least.0"
    if ! rustup run "$RUSTUP_TOOLCHAIN" rustc --version >/dev/null 2>&1; then
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update >&2
    fi
    # A distribution's older cargo may come first on PATH.
    PATH=$(dirname "$(rustup which cargo)"):$PATH
    rust_will_do "$least" "$@" || [ $# = 0 ] || rustup component add "$@" >&2
    rust_will_do "$least" "$@" || fail "cannot install Rust $least $*"
}
