//! The command line itself: usage, config errors, `doctor`, completions and the overview.

use serde_json::json;

use crate::world::{Running, TYPO, World, text, wait_until};

#[test]
fn bad_usage_exits_with_two_in_words_or_as_json() {
    let world = World::with(&[("a.md", TYPO)]);
    for (args, code) in [
        (&["frobnicate"][..], "usage"),
        (&["sweep", "--frob"], "usage"),
        (&["list", "--state", "done"], "usage"),
        (&["show", "p1"], "usage"),
        (&["completions", "dos"], "usage"),
        (&["-C", "absent", "list"], "usage"),
        (&["show", "f1"], "not-found"),
        (&["dismiss", "7"], "not-found"),
        (&["checks", "--try", "absent"], "not-found"),
    ] {
        world.call(args).fails(2, code);
        let plain = world.plain(args).exits(2);
        assert!(plain.stdout.is_empty() && !plain.stderr.is_empty(), "{args:?}");
    }
}

#[test]
fn a_ruling_that_does_not_apply_is_a_no_with_what_does() {
    let world = World::with(&[("a.md", TYPO)]);
    world.sweep();
    for ruling in ["release", "retry"] {
        world.call(&[ruling, "f1"]).fails(1, "wrong-state").says("git merge driveby/");
    }
}

#[test]
fn list_has_the_public_fields_and_filters_by_state() {
    let world = World::with(&[("a.md", &format!("{TYPO}Fine.\n"))]);
    world.sweep();
    world.nominate("a.md:2", &[]);
    let listed = world.ok(&["list", "--state", "Proposed,held", "--json"]);
    assert_eq!(listed.as_array().unwrap().len(), 1);
    let fields = ["id", "state", "class", "path", "line", "branch", "reason"];
    assert_eq!(
        json!(fields.map(|field| listed[0].get(field).unwrap())),
        json!(["f1", "proposed", "typo", "a.md", 1, world.only_branch(), null])
    );
}

#[test]
fn an_unknown_config_key_is_named_with_its_file_line_and_the_nearest_valid_one() {
    let world = World::with(&[("a.md", TYPO)]);
    world.configure("\u{feff}# Mine\r\n[limits]\r\nopen_proposal = 3\r\n");
    let message = "config.toml:3: unknown key `open_proposal`; did you mean `open_proposals`?";
    for args in [&[][..], &["sweep"], &["run", "--once"], &["nominate", "a.md:1", "typo"]] {
        world.call(args).fails(2, "bad-config").says(message);
    }
    world.plain(&["doctor"]).exits(1).says(message);

    world.configure("");
    for (config, words) in [
        ("[checks.unit]\nrun = 'x'\nfixx = 'y'\n", ":3: unknown key `fixx`; did you mean `fix`?"),
        ("\n[checks.unit\n", ":2: "),
        ("[checks.unit]\nfix = 'y'\n", ":1: missing field `run`"),
        ("[network]\nsetup = ['*']\n", ":1: unknown key `network`"),
    ] {
        world.commit_files(&[(".driveby.toml", config)]);
        world.call(&["sweep"]).fails(2, "bad-config").says(&format!(".driveby.toml{words}"));
    }
}

#[test]
fn only_the_default_branchs_config_counts() {
    let world = World::with(&[("a.md", TYPO)]);
    world.git(&["switch", "-c", "feature"]);
    world.commit_files(&[(".driveby.toml", "[checks.mine]\nrun = 'false'\n")]);
    let nominate = ["nominate", "a.md:1", "x", "--check", "mine"];
    world.call(&nominate).fails(2, "not-found").says("default branch");
}

#[test]
fn a_damaged_store_or_an_unusable_home_is_an_error_and_not_a_crash() {
    let world = World::with(&[("a.md", TYPO)]);
    crate::world::write(&world.home().join("store.db"), &[b'x'; 4096]);
    world.call(&["sweep"]).fails(2, "fault").says("store.db");
    world.plain(&["doctor"]).exits(1).says("store.db");
    let below_a_file = world.with_env("DRIVEBY_HOME", world.dir.join("a.md/home"));
    below_a_file.call(&["sweep"]).fails(2, "fault").says("a.md/home");
}

#[test]
fn without_a_driveby_home_the_xdg_directories_are_used() {
    let world = World::with(&[("a.md", TYPO)]);
    let config = world.outside("user/.config/driveby/config.toml");
    crate::world::write(&config, b"[bot]\nname = 'Mender'\n");
    world.with_env("DRIVEBY_HOME", "").with_env("XDG_DATA_HOME", world.outside("data")).sweep();
    assert!(world.outside("data/driveby/store.db").exists());
    assert_eq!(world.git(&["log", "-1", "--format=%an", &world.only_branch()]), "Mender");
}

#[test]
fn doctor_gives_a_remedy_for_each_thing_that_is_missing() {
    let world = World::with(&[("Cargo.toml", "[package]\n"), ("Cargo.lock", "")]);
    world.plain(&["doctor"]).exits(0).says("bubblewrap works").says("setup = \"cargo fetch");
    world.at(world.outside("user")).plain(&["doctor"]).exits(0).says("not a git repository");

    let bare_machine = world.with_env("PATH", world.outside("bin"));
    let diagnosis = bare_machine.call(&["doctor"]).exits(1).json();
    for (name, remedy) in [("git", "install git"), ("sandbox", "install bubblewrap")] {
        let checks = diagnosis["checks"].as_array().unwrap();
        let check = checks.iter().find(|check| check["name"] == name).unwrap();
        assert_eq!(check["status"], "error");
        assert!(text(&check["remedy"]).contains(remedy), "{check}");
    }
    world.install("git", "echo git version 2.20.1");
    bare_machine.plain(&["doctor"]).exits(1).says("too old");
}

#[test]
fn help_puts_everyday_commands_first_and_completions_know_them() {
    let world = World::init(&[]);
    let help = world.plain(&["--help"]).exits(0).stdout;
    assert!(help.find("  nominate").unwrap() < help.find("  doctor").unwrap());
    for shell in ["zsh", "fish"] {
        world.plain(&["completions", shell]).exits(0).says("nominate");
    }
    let script = world.plain(&["completions", "bash"]).exits(0).stdout;
    world.write("completions", script);
    let complete = ". ./completions; COMP_WORDS=(driveby swe); COMP_CWORD=1
                    _driveby driveby swe driveby; echo \"${COMPREPLY[@]}\"";
    assert_eq!(world.command("bash").args(["-c", complete]).output().unwrap().stdout, b"sweep\n");
}

#[test]
fn bare_driveby_shows_what_waits_for_a_person() {
    let world = World::with(&[("a.md", TYPO), ("b.md", "[gone](never.md)\n")]);
    world.plain(&[]).exits(0).says("No findings yet");
    assert!(!world.home().exists());
    world.sweep();
    let overview = world.plain(&[]).exits(0).says("not running").says("1 held, 1 proposed");
    overview.says(&world.only_branch()).says("driveby dismiss f2");
}

#[test]
fn a_standing_engine_takes_up_nominations_and_sees_merges() {
    let world = World::with(&[("a.md", TYPO)]);
    let engine = Running::start(world.driveby(&["run"]));
    wait_until("the engine runs", || world.ok(&[])["engine_running"] == true);
    world.nominate("a.md:1", &[]);
    wait_until("it is proposed", || world.states() == ["proposed"]);
    world.git(&["merge", &world.only_branch()]);
    wait_until("it has landed", || world.states() == ["landed"]);
    engine.kill();
    assert_eq!(world.ok(&[])["engine_running"], false);
}

#[test]
fn a_reader_that_goes_away_is_no_crash() {
    let world = World::with(&[("a.md", TYPO)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = world.driveby(&["sweep"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), world.branches().len()), (Some(0), 1));
}
