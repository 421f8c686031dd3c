//! `driveby init`: merging into the user's settings, and taking it all out again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::{Value, json};

use crate::world::{OFFLINE_CODEX, Reply, Repo, TYPO, World, text, texts};

const SETTINGS: &str = ".claude/settings.json";
const STATE: &str = ".claude.json";
const CONFIG: &str = ".codex/config.toml";
const UNIT: &str = ".config/systemd/user/driveby.service";
const THEIRS: [(&str, &str); 4] = [
    (
        SETTINGS,
        "\u{feff}{\r\n\t// mine\r\n\t\"permissions\": {\"allow\": [\"Bash(ls)\"]},\r\n\t\"hooks\": {\r\n\
         \t\t\"SessionStart\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"greet\"}]}],\r\n\
         \t\t\"Stop\": []\r\n\t}\r\n}\r\n",
    ),
    (STATE, r#"{"z":1.50,"mcpServers":{"other":{"command":"other"}}}"#),
    (CONFIG, "# mine\r\nmodel   = 'm'\r\n\r\n[mcp_servers.other]\r\ncommand = 'other' # too\r\n"),
    (".codex/hooks.json", "{}"),
];

/// A machine whose `codex` gives no answers, and the user's home on it.
fn machine(files: &[(&str, &str)]) -> (World, Repo) {
    let world = World::with(&[("a.md", TYPO)]);
    world.install("codex", "exit 1");
    world.install("systemctl", r#"echo "$*" >> "$TMPDIR/systemctl""#);
    let user = world.at(world.outside("user"));
    files.iter().for_each(|(path, contents)| user.write(path, contents));
    (world, user)
}

/// Every file and directory below `dir`.
fn snapshot(dir: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        all.extend(if path.is_dir() { snapshot(&path) } else { BTreeMap::new() });
        all.insert(path.clone(), fs::read_to_string(path).ok());
    }
    all
}

fn parsed(user: &Repo, path: &str) -> Value {
    let text = user.read(path).replace("// mine", "");
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

fn changes(installed: &Value) -> usize {
    texts(&installed["files"], "action").iter().filter(|action| **action != "keep").count()
}

#[test]
fn it_merges_repeats_nothing_and_undoes_to_the_byte() {
    let (world, user) = machine(&THEIRS);
    let before = snapshot(&user.dir);
    let plan = world.plain(&["init", "--dry-run", "--service"]).exits(0);
    plan.says("Would edit").says("+[mcp_servers.driveby]").says("+ExecStart=");
    assert_eq!(snapshot(&user.dir), before);
    assert!(!world.home().exists() && !world.outside("tmp/systemctl").exists());

    let installed = world.ok(&["init"]);
    assert_eq!((changes(&installed), &installed["codex_hooks"]), (6, &json!("unknown")));
    assert_eq!(parsed(&user, SETTINGS)["permissions"]["allow"], json!(["Bash(ls)"]));
    assert!(!user.read(CONFIG).contains("approve") && !user.dir.join(UNIT).exists());
    assert_eq!(changes(&world.ok(&["init", "--approve-tools"])), 2);
    let settings = parsed(&user, SETTINGS);
    assert_eq!(settings["permissions"]["allow"].as_array().unwrap().len(), 5);
    assert_eq!(settings["hooks"]["SessionStart"][0]["hooks"][0]["command"], "greet");
    assert!(user.read(SETTINGS).starts_with("\u{feff}{\r\n\t// mine\r\n"));
    assert!(user.read(CONFIG).starts_with(THEIRS[2].1));
    assert!(user.read(STATE).contains("1.50") && user.read(STATE).contains("\"other\""));
    for file in [SETTINGS, CONFIG].map(|path| user.read(path)) {
        assert_eq!(file.matches('\n').count(), file.matches("\r\n").count());
    }

    let after = snapshot(&user.dir);
    let again = world.ok(&["init"]);
    assert_eq!((changes(&again), &again["tools_approved"]), (0, &json!(true)));
    world.plain(&["init", "--undo", "--dry-run"]).exits(0).says("Would remove");
    assert_eq!(snapshot(&user.dir), after);
    world.ok(&["init", "--undo"]);
    assert_eq!(snapshot(&user.dir), before);
    world.plain(&["init", "--undo"]).exits(0).says("nothing to undo");
}

#[test]
fn it_leaves_gits_hooks_and_settings_alone() {
    let (world, user) = machine(&THEIRS);
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nmake test\n");
    let git = || (snapshot(&world.dir), user.read(".gitconfig"));
    let before = git();
    for command in [&["init"][..], &["init", "--undo"]] {
        assert!(changes(&world.ok(command)) > 0);
        assert_eq!(git(), before);
    }
}

#[test]
fn no_word_of_the_settings_is_copied_and_any_layout_comes_back() {
    for (json, toml) in [
        (r#"{"env":{"A":"zebra"},"hooks":{},"mcpServers":{}}"#, "a='zebra'"),
        ("{\n  \"a\": \"zebra\" // zebra\n}", "a = 'zebra'\r\nb = 1\n[mcp_servers]\n# zebra"),
        ("{ \"permissions\": { \"allow\": [], }, /* zebra */ }", "mcp_servers={a={b='zebra'}}"),
        ("// zebra\n", "# zebra\n"),
    ] {
        let (world, user) = machine(&[(SETTINGS, json), (STATE, json), (CONFIG, toml)]);
        let before = snapshot(&user.dir);
        world.ok(&["init"]);
        world.ok(&["init", "--approve-tools"]);
        let receipt = fs::read_to_string(world.home().join("init.json")).unwrap();
        assert!(!receipt.contains("zebra"), "{receipt}");
        world.ok(&["init", "--undo"]);
        assert_eq!(snapshot(&user.dir), before);
    }
}

#[test]
fn undo_never_removes_a_file_that_was_there() {
    let by_hand = r#"{"permissions": {"allow": ["mcp__driveby__gossip"]}}"#;
    let (world, user) = machine(&[(SETTINGS, by_hand), (STATE, "")]);
    world.ok(&["init", "--agent", "claude-code"]);
    world.ok(&["init", "--undo"]);
    assert_eq!((parsed(&user, SETTINGS), user.read(STATE)), (json!({}), String::new()));
}

#[test]
fn undo_leaves_nothing_in_a_home_that_was_empty() {
    let (world, user) = machine(&[]);
    let (before, plain) = (snapshot(&user.dir), world.with_env("DRIVEBY_HOME", ""));
    assert_eq!(changes(&plain.ok(&["init", "--approve-tools", "--service"])), 7);
    plain.ok(&["init", "--undo"]);
    assert_eq!(snapshot(&user.dir), before);
}

#[test]
fn undo_after_the_users_own_edits_removes_only_ours() {
    let (world, user) = machine(&THEIRS);
    world.ok(&["init", "--approve-tools"]);
    user.write(SETTINGS, user.read(SETTINGS).replace("greet", "wave"));
    user.write(STATE, user.read(STATE).replace("1.50", "2"));
    let remark =
        user.read(CONFIG).replace("[mcp_servers.driveby]", "# new\r\n[mcp_servers.driveby]");
    user.write(CONFIG, remark + "[tui]\r\nx = 1\r\n");
    user.write(".claude/skills/driveby/notes.md", "mine");
    user.write(".codex/skills/driveby/SKILL.md", "rewritten");
    assert_eq!(changes(&world.ok(&["init"])), 0);

    world.ok(&["init", "--undo"]);
    let hooks =
        json!({"SessionStart": [{"hooks": [{"type": "command", "command": "wave"}]}], "Stop": []});
    assert_eq!(
        parsed(&user, SETTINGS),
        json!({"permissions": {"allow": ["Bash(ls)"]}, "hooks": hooks})
    );
    assert_eq!(
        parsed(&user, STATE),
        json!({"z": 2, "mcpServers": {"other": {"command": "other"}}})
    );
    let config = user.read(CONFIG);
    assert!(
        config.starts_with(THEIRS[2].1) && config.contains("x = 1") && config.contains("# new")
    );
    assert!(
        !config.contains("driveby") && !user.dir.join(".claude/skills/driveby/SKILL.md").exists()
    );
    assert_eq!(user.read(".claude/skills/driveby/notes.md"), "mine");
    assert_eq!(user.read(".codex/skills/driveby/SKILL.md"), "rewritten");
}

#[test]
fn a_file_that_cannot_be_edited_stops_it_before_anything_is_written() {
    for (path, contents, cause) in [
        (SETTINGS, "{\"a\": 1 \"b\": 2}", "not JSON"),
        (SETTINGS, "{\"hooks\": []}", "`hooks` is not an object"),
        (STATE, "[]", "not a JSON object"),
        (STATE, r#"{"mcpServers": {"driveby": {"url": "x"}}}"#, "another MCP server"),
        (CONFIG, "a = 1\nb = = 2", "on line 2"),
        (CONFIG, "mcp_servers = 1", "not a table"),
    ] {
        let (world, user) = machine(&[(path, contents)]);
        let before = snapshot(&user.dir);
        world.call(&["init"]).fails(2, "bad-config").says(path).says(cause);
        assert_eq!(snapshot(&user.dir), before);
    }
}

#[test]
fn each_way_of_writing_a_toml_table_takes_our_server() {
    for config in
        ["mcp_servers = { a = { command = 'a' } }", "mcp_servers.a.command = 'a'\n[tui]\n"]
    {
        let (world, user) = machine(&[(CONFIG, config)]);
        world.ok(&["init", "--agent", "codex", "--approve-tools"]);
        let again = world.ok(&["init", "--agent", "codex"]);
        assert_eq!((changes(&again), &again["tools_approved"]), (0, &json!(true)));
        assert!(user.read(CONFIG).contains("'a'") && !user.dir.join(".claude").exists());
    }
}

#[test]
fn links_modes_and_moved_directories_are_honoured() {
    let (world, user) = machine(&[("dotfiles/settings.json", "{}\n"), ("claude/x", "")]);
    let (real, link) =
        (user.dir.join("dotfiles/settings.json"), user.dir.join("claude/settings.json"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/settings.json", &link).unwrap();
    let moved = world.with_env("CLAUDE_CONFIG_DIR", user.dir.join("claude"));
    moved.with_env("CODEX_HOME", user.dir.join("codex")).ok(&["init"]);
    assert!(link.is_symlink() && user.read("dotfiles/settings.json").contains("SessionEnd"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(
        user.read("claude/.claude.json").contains("mcp")
            && user.read("codex/hooks.json").contains("hook")
    );
    assert!([".claude", ".claude.json", ".codex"].iter().all(|it| !user.dir.join(it).exists()));
}

#[test]
fn a_moved_binary_is_named_anew_and_any_path_is_quoted() {
    let (world, user) = machine(&THEIRS);
    let before = snapshot(&user.dir);
    world.ok(&["init"]);
    let moved = world.outside("it's \"$new\"");
    fs::create_dir(&moved).unwrap();
    symlink(env!("CARGO_BIN_EXE_driveby"), moved.join("driveby")).unwrap();
    let there = world.with_env("PATH", &moved);
    there.plain(&["doctor"]).says("missing or out of date: MCP server, hooks");
    assert_eq!(changes(&there.ok(&["init"])), 4);
    assert_eq!(
        parsed(&user, STATE)["mcpServers"]["driveby"]["command"],
        json!(moved.join("driveby"))
    );

    let groups = parsed(&user, SETTINGS)["hooks"]["SessionEnd"].clone();
    assert_eq!(groups.as_array().unwrap().len(), 1);
    let command = format!("{} --help", text(&groups[0]["hooks"][0]["command"]));
    Reply::from(world.command("sh").args(["-c", &command]).output().unwrap()).says("driveby hook");
    world.ok(&["init", "--undo"]);
    assert_eq!(snapshot(&user.dir), before);
}

#[test]
fn with_no_agent_it_says_how_to_name_one() {
    let (world, user) = machine(&[]);
    let bare = world.with_env("PATH", world.outside("tmp"));
    bare.call(&["init"]).fails(2, "not-found").says("--agent codex");
    bare.call(&["init", "--agent", "vim"]).fails(2, "usage");
    user.write(SETTINGS, "");
    assert_eq!(bare.ok(&["init"])["agents"], json!(["claude-code"]));
}

#[test]
fn the_service_is_started_and_stopped_through_systemctl() {
    let (world, user) = machine(&[]);
    world.with_env("DRIVEBY_FORGE_TOKEN", "hush").ok(&["init", "--service"]);
    let unit = user.read(UNIT);
    assert!(unit.contains("driveby\" run\n") && !unit.contains("hush"), "{unit}");
    assert!(unit.contains(&format!("DRIVEBY_HOME={}", world.home().display())), "{unit}");
    assert_eq!(world.ok(&["init"])["service"], true);
    world.plain(&["doctor"]).says("runs as a user service");
    world.ok(&["init", "--undo", "--service"]);
    assert!(!user.dir.join(UNIT).exists() && user.dir.join(SETTINGS).exists());
    let calls = ["enable", "restart", "is-active", "disable --now"];
    let calls = calls.map(|call| format!("--user {call} driveby.service\n")).concat();
    assert_eq!(user.read("../tmp/systemctl"), format!("--user daemon-reload\n{calls}"));

    world.install("systemctl", "echo 'no bus' >&2; exit 1");
    world.plain(&["init", "--service"]).exits(1).says("is not running").says("no bus");
}

#[test]
fn on_a_terminal_it_asks_and_the_default_is_no() {
    let (world, user) = machine(&[]);
    let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || File::options().read(true).write(true).open(&name).unwrap();
    let mut init = world.driveby(&["init"]);
    init.stdin(terminal()).stderr(terminal());
    let mut keyboard = File::from(keyboard);
    keyboard.write_all(b"Y\n\n").unwrap();
    Reply::from(init.output().unwrap()).exits(0);
    assert!(user.read(SETTINGS).contains("mcp__driveby__next") && !user.dir.join(UNIT).exists());
}

#[test]
fn it_says_when_the_real_codex_has_yet_to_trust_the_hooks() {
    let world = World::with(&[("a.md", TYPO)]);
    let user = world.at(world.outside("user"));
    user.write(CONFIG, OFFLINE_CODEX);
    world.plain(&["init", "--agent", "codex"]).exits(0).says("Codex has yet to trust the hooks");
    assert!(!user.read(CONFIG).contains("trust"));
    world.trust_codex_hooks();
    let checks = world.ok(&["doctor"])["checks"].clone();
    let status = |name| {
        checks.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["status"].clone()
    };
    assert_eq!(["codex", "codex hooks", "claude-code"].map(status), ["ok", "ok", "warning"]);
}
