//! Real test runners as checks, and a `setup` that downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use crate::world::{World, text};

/// `source` says 41 where its test wants 42. `unselective` runs no test, and must prove nothing.
#[track_caller]
fn proves(files: &[(&str, &str)], source: &str, run: &str, unselective: &str) {
    let world = World::with(files);
    let config = format!("[checks.unit]\nrun = '{run}'\nfix = 'sed -i s/41/42/ {source}'\n");
    world.commit_files(&[(".driveby.toml", &config)]);
    let location = format!("{source}:1");
    let real = world.nominate(&location, &["--check", "unit"]);
    let empty = world.nominate(&location, &["--run", unselective]);

    // Rustup's proxies would look for a toolchain in the world's empty home.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    world.with_env("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap())).run_once();
    world.expect(&real, "proposed");
    assert_eq!(world.git(&["diff", "--name-only", "main", &world.only_branch()]), source);
    world.expect(&empty, "bounced");
}

#[test]
fn cargo_test_is_a_check() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\ndoctest = false\n"),
        ("src/lib.rs", "pub const ANSWER: u8 = 41;\n"),
        ("tests/a.rs", "#[test]\nfn answer() {\n    assert_eq!(a::ANSWER, 42);\n}\n"),
    ];
    proves(&files, "src/lib.rs", "cargo test --test a", "cargo test --test absent");
}

#[test]
fn pythons_unittest_is_a_check() {
    let test = "import unittest, answer\nclass T(unittest.TestCase):\n    \
                def test_it(self): self.assertEqual(answer.ANSWER, 42)\n";
    let files = [("answer.py", "ANSWER = 41\n"), ("test_answer.py", test)];
    proves(&files, "answer.py", "python3 -m unittest", "python3 -m unittest -k absent");
}

#[test]
fn npm_test_is_a_check() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "node answer.test.js"}}"#),
        ("answer.js", "module.exports = 41;\n"),
        ("answer.test.js", "require('assert').equal(require('./answer'), 42);\n"),
    ];
    proves(&files, "answer.js", "npm test", "npm run absent");
}

#[test]
fn setup_reaches_only_the_hosts_that_the_operator_lists_and_a_check_none_of_them() {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = registry.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in registry.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\npackage\n");
        }
    });
    let download = format!("curl -fsS --noproxy '' http://{host}/");
    let config = format!(
        "setup = \"{download} > ~/got\"\n[checks.cached]\nrun = 'cat ~/got'\n\
         [checks.online]\nrun = \"{download}\"\n"
    );
    let world = World::with(&[(".driveby.toml", &config)]);
    let advice = || {
        let trials = world.call(&["checks", "--try", "setup"]).exits(1).json();
        text(&trials["trials"][0]["advice"]).to_owned()
    };
    world.configure("[network]\nsetup = ['registry.invalid']\n");
    assert!(advice().contains("network.setup"));
    world.configure(&format!("[network]\nsetup = ['{host}']\n"));
    assert!(advice().contains("network.private"));

    world.configure(&format!("[network]\nsetup = ['{host}']\nprivate = ['{host}']\n"));
    world.plain(&["checks", "--try", "cached"]).exits(0).says("package");
    assert!(!world.plain(&["checks", "--try", "online"]).exits(1).stdout.contains("package"));
}
