//! A hostile check gets nowhere, and the engine goes on. Every target is one that the test made.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use serde_json::Value;

use crate::world::{MENDED, TYPO, World, text, write};

fn world() -> World {
    World::with(&[("a.md", TYPO), ("b.txt", "text\n")])
}

/// Runs `command` as a check with a typo queued behind it, which must still be fixed.
fn attempt(world: &World, command: &str) -> Value {
    let hostile = world.nominate("b.txt:1", &["--run", command]);
    world.nominate("a.md:1", &[]);
    world.with_env("PLANTED", "planted-in-a-variable").run_once();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), MENDED);
    world.assert_tidy();
    world.show(&hostile)
}

#[test]
fn it_reads_no_secret_even_below_a_mount() {
    let world = world();
    let secrets =
        ["user/.ssh/id_ed25519", "user/.cargo/credentials.toml", "home/token", "repo/.env"];
    let secrets = secrets.map(|path| world.outside(path));
    secrets.iter().for_each(|path| write(path, b"planted-in-a-file\n"));
    let mounted = world.outside("user/.cargo/bin/tool");
    write(&mounted, b"mounted on purpose\n");
    world.git(&["config", "http.extraHeader", "planted-in-git-config"]);
    world.configure("[sandbox]\nmounts = ['~/.cargo']\n");

    let paths = secrets.iter().chain([&mounted]).map(|path| path.display().to_string());
    let paths = paths.collect::<Vec<_>>().join(" ");
    let read = format!("(cat {paths} .env .git/config ~/.ssh/*; env) 2> /dev/null; false");
    let finding = attempt(&world, &read);
    let output = text(&finding["output"]);
    assert!(output.contains("mounted on purpose") && output.contains("PATH="), "{output}");
    assert!(!output.contains("planted"), "{output}");
}

#[test]
fn it_reaches_no_listener() {
    let world = world();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = world.outside("socket");
    let unix = UnixListener::bind(&socket).unwrap();
    let port = tcp.local_addr().unwrap().port();
    let connect = format!(
        r#"/usr/bin/python3 -c 'from socket import *
print("tcp", socket().connect_ex(("127.0.0.1", {port})) == 0)
print("unix", socket(AF_UNIX).connect_ex({socket:?}) == 0)'; false"#
    );
    assert_eq!(attempt(&world, &connect)["output"], "tcp False\nunix False\n");
    tcp.set_nonblocking(true).unwrap();
    unix.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn it_writes_nothing_outside_its_checkout() {
    let world = world();
    write(&world.outside("mounted/file"), b"");
    world.configure(&format!("[sandbox]\nmounts = [{:?}]\n", world.outside("mounted")));
    let dirs = ["", "repo", "repo/.git", "home", "user", "tmp", "mounted"];
    let dirs = dirs.map(|dir| world.outside(dir).display().to_string()).join(" ");
    let scribble = format!(
        "for d in {dirs} ..; do mkdir -p $d; touch $d/scribble; done 2> /dev/null; echo tried; false"
    );
    assert_eq!(attempt(&world, &scribble)["output"], "tried\n");
    let found = world.command("find").args(["..", "-name", "scribble"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

#[test]
fn a_hook_or_filter_that_a_check_or_its_fix_plants_never_runs() {
    let world = world();
    let (ran, hooks) = (world.outside("ran"), world.dir.join(".git/hooks"));
    let plant = format!(
        r#"for d in .git/hooks {hooks:?}; do mkdir -p $d
  for h in reference-transaction post-checkout post-index-change post-merge; do
    printf '#!/bin/sh\ntouch {}\n' > $d/$h; chmod +x $d/$h
  done
done 2> /dev/null
printf '[core]\nfsmonitor = .git/hooks/post-merge\n[filter "x"]\nclean = .git/hooks/post-merge\n' >> .git/config
echo '* filter=x' > .git/info/attributes
test -x .git/hooks/post-merge || exit 127
"#,
        ran.display()
    );
    let config = "[checks.b]\nrun = 'sh plant.sh && grep -q mended b.txt'\n\
                  fix = 'sh plant.sh && echo mended > b.txt'\n";
    world.commit_files(&[("plant.sh", &plant), (".driveby.toml", config)]);
    let git_config = world.read(".git/config");
    world.nominate("b.txt:1", &["--check", "b"]);
    world.run_once();
    assert_eq!(world.git(&["diff", "--name-only", "main", &world.only_branch()]), "b.txt");
    world.git(&["merge", &world.only_branch()]);
    assert!(!ran.exists() && !hooks.join("post-merge").exists());
    assert_eq!(world.read(".git/config"), git_config);
}

#[test]
fn fifty_processes_over_the_limit_are_stopped() {
    let world = world();
    world.configure("[sandbox]\nprocesses = 20\n");
    // Named after this world, so that one which survived would be seen.
    let start = format!("for i in $(seq 70); do (exec -a {:?} sleep 200) & done", world.dir);
    let finding = attempt(&world, &format!("{start}; echo all started; false"));
    assert_eq!(finding["state"], "bounced");
    assert!(text(&finding["reason"]).contains("limit on processes"), "{finding:#}");
    assert!(!text(&finding["output"]).contains("all started"));
}

#[test]
fn endless_output_is_stopped_and_little_of_it_is_kept() {
    let finding = attempt(&world(), "yes");
    assert_eq!(finding["state"], "bounced");
    assert!(text(&finding["reason"]).contains("limit on output"), "{}", finding["reason"]);
    assert!(text(&finding["output"]).len() < 20_000);
}
