use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, symlink};
use std::process::Command;
use std::{fs, io};

use driveby_sandbox::{End, Fault, Job, Problem, Sandbox, Settings, Workspace};

use crate::caller::{self, output_of};
use crate::support::{Bench, PATIENCE, open_directory, plant};

tests![
    a_job_reports_its_end_and_interleaved_output,
    variables_come_from_the_job_then_the_operator,
    a_secret_of_the_caller_is_nowhere_inside,
    hidden_paths_stay_hidden_below_a_mount,
    a_listener_outside_cannot_be_reached,
    only_the_workspace_is_writable,
    a_job_is_unprivileged_and_stays_so,
    a_job_cannot_stop_or_inspect_its_supervisor,
    a_failure_of_bubblewrap_is_a_fault,
    missing_bubblewrap_is_named,
    a_bad_mount_is_named,
];

fn a_job_reports_its_end_and_interleaved_output() {
    let bench = Bench::holding(&[("a.txt", "one\n")]);
    let finished = bench.run("cat a.txt; echo two >&2; echo three > /dev/stderr; cat; exit 7");
    assert_eq!((finished.end, finished.output.as_str()), (End::Exited(7), "one\ntwo\nthree\n"));
    assert_eq!(bench.run("kill -TERM $$").end, End::Signalled(15));
    assert_eq!(bench.run("exit 143").end, End::Exited(143));
    assert_eq!(bench.output("id -un; pwd; ls -A ~"), "driveby\n/driveby/checkout\n");
}

fn variables_come_from_the_job_then_the_operator() {
    let pair = |name: &str, value: &str| (name.to_owned(), value.to_owned());
    let env = vec![pair("A", "operator"), pair("B", "operator")];
    let bench = Bench::with(Settings { env, ..Settings::default() });
    let job = Job { env: vec![pair("B", "job")], ..Job::new("echo $A $B $HTTPS_PROXY", PATIENCE) };
    assert_eq!(bench.sandbox.run(&bench.workspace, &job).unwrap().output, "operator job\n");
}

fn a_secret_of_the_caller_is_nowhere_inside() {
    let home = open_directory();
    let file = home.path().join("token");
    plant(&file, "planted-secret");
    let command = format!(
        "cat {} ~/token - <&9; cat {0}; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; echo done",
        file.display()
    );
    let caller = caller::running(&home.path().join("scratch"), &command);
    // The shell leaves the file open in the caller, as a careless parent would.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"exec "$@" 9< "$0""#]).arg(&file);
    shell.arg(caller.get_program()).args(caller.get_args());
    let output = output_of(shell.env("HOME", home.path()).env("TOKEN", "planted-secret"));
    assert!(output.ends_with("done\n") && !output.contains("planted-secret"), "{output}");
}

fn hidden_paths_stay_hidden_below_a_mount() {
    let dir = open_directory();
    let real = dir.path().join("real");
    plant(&real.join("tool"), "shown\n");
    plant(&real.join("state/key"), "planted-secret\n");
    symlink(&real, dir.path().join("alias")).unwrap();
    let mounts = vec![dir.path().join("alias"), real.join("state/key")];
    let hidden = vec![real.join("state")];
    let mut bench = Bench::with(Settings { mounts, hidden, ..Settings::default() });
    let neighbour = Workspace::create(&real.join("scratch")).unwrap();
    plant(&neighbour.checkout().join("file"), "planted-secret\n");
    bench.workspace = Workspace::create(&real.join("scratch")).unwrap();
    let output = bench.output(&format!("find {} -type f -exec cat {{}} +", dir.path().display()));
    assert_eq!(output, "shown\n");
}

fn a_listener_outside_cannot_be_reached() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let finished = Bench::new().run(&format!("echo hello > /dev/tcp/127.0.0.1/{port}"));
    // Refused, rather than unreachable: the sandbox's own loopback is up.
    assert!(finished.output.contains("Connection refused"), "{}", finished.output);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

fn only_the_workspace_is_writable() {
    let (mounted, outside) = (open_directory(), open_directory());
    for dir in [&mounted, &outside] {
        assert!(Command::new("chmod").arg("777").arg(dir.path()).status().unwrap().success());
    }
    let bench =
        Bench::with(Settings { mounts: vec![mounted.path().into()], ..Settings::default() });
    let places = format!("{} {}", mounted.path().display(), outside.path().display());
    let writable = bench.output(&format!(
        "for dir in {places} / /usr /etc /dev .. . ~ /tmp /var/tmp /dev/shm; do
             if test -w $dir && touch $dir/new; then echo $dir; fi
         done"
    ));
    assert_eq!(writable, ".\n/driveby/home\n/tmp\n/var/tmp\n/dev/shm\n");
    for dir in [&mounted, &outside] {
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
    }
    assert_eq!(bench.output("ls /var/tmp; ls ~"), "new\n");
}

fn a_job_is_unprivileged_and_stays_so() {
    let bench = Bench::new();
    let status = bench.output("touch made; grep -E '^(Cap|NoNewPrivs)' /proc/self/status");
    let sets = ["Inh", "Prm", "Eff", "Bnd", "Amb"].map(|set| format!("Cap{set}:\t{:016}\n", 0));
    assert_eq!(status, sets.concat() + "NoNewPrivs:\t1\n");
    let made = fs::metadata(bench.workspace.checkout().join("made")).unwrap();
    assert!(made.uid() != 0 && made.gid() != 0);
    assert!(bench.run("unshare --user true").output.contains("Operation not permitted"));
}

fn a_job_cannot_stop_or_inspect_its_supervisor() {
    let finished = Bench::new().run("kill -STOP 1; kill -KILL 1; readlink /proc/1/fd/0 || exit 3");
    assert_eq!((finished.end, finished.output.as_str()), (End::Exited(3), ""));
}

fn a_failure_of_bubblewrap_is_a_fault() {
    let dir = open_directory();
    let bench = Bench::new();
    let fault = bench.sandbox.run(&bench.workspace, &Job::new("a\0b", PATIENCE)).unwrap_err();
    assert!(matches!(fault, Fault::Confinement(_)), "{fault}");

    // Fails like a broken bubblewrap, with the exit code of a failed check.
    symlink("/bin/false", dir.path().join("bwrap")).unwrap();
    let output = output_of(caller::running(dir.path(), "true").env("PATH", dir.path()));
    assert_eq!(output, r#"Other("the sandbox failed: exit status: 1")"#);
}

fn missing_bubblewrap_is_named() {
    let dir = open_directory();
    let output = output_of(caller::running(dir.path(), "true").env("PATH", dir.path()));
    assert_eq!(output, "BubblewrapMissing");
}

fn a_bad_mount_is_named() {
    for mount in ["relative", "/", "/proc", "/no/such/directory"] {
        let settings = Settings { mounts: vec![mount.into()], ..Settings::default() };
        let problem = Sandbox::new(settings).unwrap_err().problem;
        assert!(matches!(&problem, Problem::InvalidSettings(s) if s.contains(mount)), "{problem}");
    }
}
