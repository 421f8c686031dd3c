use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::{env, iter};

use crate::caller::{self, output_of};
use crate::support::{Bench, plant};

tests![
    toolchains_in_a_private_home_work_without_their_credentials,
    a_shim_finds_its_manager_when_home_is_elsewhere,
    the_checkouts_tools_come_first
];

fn toolchains_in_a_private_home_work_without_their_credentials() {
    let dir = tempfile::tempdir().unwrap();
    let home = dir.path();
    fs::set_permissions(home, Permissions::from_mode(0o700)).unwrap();
    for (path, text) in [
        (".cargo/bin/rust-tool", "#!/bin/sh\ncat $RUSTUP_HOME/settings.toml"),
        (".rustup/settings.toml", "rust\n"),
        (".nvm/versions/node/v1/bin/node-tool", "#!/bin/sh\necho node"),
        (
            ".local/share/tools/venv/bin/linked-tool",
            "#!/bin/sh\ncat $(dirname $(realpath $0))/../data",
        ),
        (".local/share/tools/venv/data", "linked\n"),
        (".local/share/tools/venv/pyvenv.cfg", ""),
        (".local/lib/python3/module.py", ""),
        (".local/bin/own-tool", ""),
    ] {
        plant(&home.join(path), text);
    }
    symlink("../share/tools/venv/bin/linked-tool", home.join(".local/bin/linked-tool")).unwrap();
    for path in [
        ".netrc",
        ".cargo/credentials.toml",
        ".nvm/.git/config",
        ".nvm/versions/node/v1/etc/npmrc",
        ".local/share/keyrings/login",
        ".local/share/tools/venv/pip.conf",
        "project/notes",
    ] {
        plant(&home.join(path), "planted-secret");
    }
    let own = ["", "project", ".cargo/bin", ".nvm/versions/node/v1/bin", ".local/bin"];
    let inherited = env::var_os("PATH").unwrap();
    let path = iter::chain(own.map(|dir| home.join(dir)), env::split_paths(&inherited));
    let command = format!("rust-tool; node-tool; linked-tool; grep -rl planted {}", home.display());
    let mut caller = caller::running(&home.join("scratch"), &command);
    caller.env("HOME", home).env("PATH", env::join_paths(path).unwrap());
    assert_eq!(output_of(&mut caller), "rust\nnode\nlinked\n");
}

fn a_shim_finds_its_manager_when_home_is_elsewhere() {
    let dir = tempfile::tempdir().unwrap();
    let (theirs, ours) = (dir.path().join("theirs"), dir.path().join("ours"));
    plant(&theirs.join(".pyenv/shims/tool"), "#!/bin/sh\ncat $PYENV_ROOT/version");
    plant(&theirs.join(".pyenv/version"), "3\n");
    fs::create_dir(&ours).unwrap();
    let inherited = env::var_os("PATH").unwrap();
    let path = iter::once(theirs.join(".pyenv/shims")).chain(env::split_paths(&inherited));
    let mut caller = caller::running(&ours.join("scratch"), "tool");
    caller.env("HOME", &ours).env_remove("PYENV_ROOT").env("PATH", env::join_paths(path).unwrap());
    assert_eq!(output_of(&mut caller), "3\n");
}

fn the_checkouts_tools_come_first() {
    let bench = Bench::holding(&[(".venv/bin/ls", ""), ("node_modules/.bin/cat", "")]);
    assert_eq!(
        bench.output("command -v ls cat"),
        "/driveby/checkout/.venv/bin/ls\n/driveby/checkout/node_modules/.bin/cat\n"
    );
}
