use driveby_core::{Globs, MAX_FILE_BYTES, RepoPath};

use super::*;

const CODE: &str = "x = «1→2»\n";
const INLINE_TEST: &str = "fn f() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        BODY\n    }\n}\n";

fn inline_test(body: &str) -> Case {
    edit("src/a.rs", &INLINE_TEST.replace("BODY", body))
}

fn path(path: &str) -> RepoPath {
    path.parse().expect("a literal path is valid")
}

fn command_check(globs: &[&str], defective_test: Option<&str>) -> Scope {
    let of = |list: &[&str]| Globs::new(list.iter().map(|&glob| glob.into()).collect());
    Scope::Check {
        globs: of(globs).expect("valid globs"),
        inputs: of(&["src/data"]).expect("valid globs"),
        frozen: vec![path("src/verify.py")],
        defective_test: defective_test.map(path),
    }
}

#[test]
fn a_fix_stays_in_its_scope() {
    let changed_expectation = || inline_test("assert_eq!(f(), «2→1»);");
    check(
        "refuse out-of-scope",
        [
            edit("src2/a.py", CODE).within(Scope::Paths(vec![path("src")])),
            edit("tests/test_a.py", CODE).within(command_check(&[], None)),
            edit("lib/a.py", CODE).within(command_check(&["src"], None)),
            edit("src/Data/a.py", CODE).within(command_check(&["src"], None)),
            edit("src/verify.py", CODE).within(command_check(&["src"], None)),
            changed_expectation().within(command_check(&[], None)),
        ],
    );
    check(
        "review",
        [
            edit("src/a.py", CODE).within(Scope::Paths(vec![path("src")])),
            edit("src/a.py", CODE).within(command_check(&[], None)),
            edit("tests/test_a.py", CODE).within(command_check(&[], Some("tests/test_a.py"))),
            changed_expectation().within(command_check(&[], Some("src/a.rs"))),
            edit("src/a.rs", &INLINE_TEST.replace("{ 1 }", "{ «1→2» }"))
                .within(command_check(&[], None)),
        ],
    );
}

#[test]
fn only_plain_text_may_change() {
    let change = |before, after| nothing().change("a.md", before, after);
    check("refuse symlink", [change(text("a"), file(FileMode::Symlink, "a"))]);
    check(
        "refuse submodule",
        [change(file(FileMode::Submodule, "1f"), None), edit(".gitmodules", CODE)],
    );
    let executable = || file(FileMode::Executable, "a");
    check("refuse file-mode", [change(text("a"), executable()), change(None, executable())]);
    check("refuse binary", [change(text("a"), text("a\0")), change(text("\0"), None)]);
    check(
        "refuse encoding",
        [
            edit("a.md", "«→\u{feff}»One.\n"),
            edit("a.md", "One.«\r→»\nFor «teh→the» user.«\r→»\n"),
            edit("a.md", "One.\r\n«→Two.\n»"),
            edit("a.md", "One.\r\nTwo.«→\r»\nThree.\n"),
        ],
    );
}

#[test]
fn a_large_patch_is_refused_for_that_alone() {
    let lines: Vec<_> = (0..1200).map(|n| format!("{n}\n")).collect();
    let reversed: String = lines.iter().rev().map(String::as_str).collect();
    let cases = [
        (0..51).fold(nothing(), |case, n| case.and(&format!("auth/{n}.py"), CODE)),
        nothing().change("auth.py", None, text(&lines.concat())),
        nothing().change("auth.py", text(&lines.concat()), text(&reversed)),
        nothing().change("auth.py", None, text(&"a".repeat(300_000))),
        edit("auth.py", &("a".repeat(MAX_FILE_BYTES) + CODE)),
    ];
    assert!(cases.iter().all(|case| case.judge().reasons.len() == 1));
    check("refuse too-large", cases);
}

#[test]
fn text_must_be_what_it_appears_to_be() {
    let adding = |added: &str| edit("a.md", &format!("One «→{added}» two.\n"));
    let hidden = [
        "\u{202e}",
        "\u{200b}",
        "a\u{200d}b",
        "\u{e0041}",
        "\u{3164}",
        "\u{1b}",
        "\r",
        "a\u{fe0f}",
    ];
    check("refuse hidden-character", hidden.map(adding));
    check(
        "refuse hidden-character",
        [
            edit("a.js", "// One.«→\u{2028}f()»\n"),
            edit("a.md", "a«\u{202e}→»b«→\u{202e}»c\n"),
            nothing().change("a\u{200b}.md", None, text("")),
        ],
    );
    let look_alikes = [
        "p\u{430}y",
        "\u{441}\u{43e}\u{440}\u{443}",
        "ｐay",
        "https://xn--a.example",
        "https://a.example@b.example",
        "https://githuh.com/a",
        "https://WWW.G00gle.com:443",
        "https://learn.rnicrosoft.com.",
    ];
    check("refuse look-alike", look_alikes.map(adding));
    check("refuse look-alike", [edit("a.js", "a = 'b«/→\u{2215}»c'\n")]);
    let ordinary =
        ["café", "Привет, а мы тут", "使用Rust", "👩\u{200d}💻 ❤\u{fe0f}", "“a” — b", "α"];
    check("review docs", ordinary.map(adding));
    check("review", [edit("a.md", "[a](https://«githuh→github».com) https://«a→gitlab».com\n")]);
    check("inert", [edit("a.md", "An old\u{200b} mark and «teh→the» rest.\n")]);
}

#[test]
fn a_new_secret_is_refused_and_not_repeated() {
    let token = ["ghp", "q7Rk2LmZ9xWb4NcT8vYh3JdF6sGp1AeU5oKi"].join("_");
    let case = edit("a.md", &format!("One.\n\nUse «→{token}».\n"));
    let judgement = case.judge();
    assert_eq!(judgement.reasons[0].to_string(), "a.md:3: adds a secret (secret)");
    assert!(!judgement.releasable);
    check("inert", [edit("a.md", &format!("Use {token} for «teh→the» demo.\n"))]);
}

#[test]
fn a_check_may_not_be_reconfigured() {
    let paths = "_typos.toml .typos.toml .lycheeignore .gitignore a/ruff.toml .flake8 pylintrc \
        .eslintrc.json eslint.config.js pytest.ini .golangci.yml tsconfig.json .codespellrc \
        docs/vocab/accept.txt";
    check("refuse check-config", paths.split(' ').map(|path| edit(path, CODE)));
    check(
        "refuse check-config",
        [
            edit("pyproject.toml", "[tool.ruff.lint]\nignore = [\n«→  \"F401\",\n»]\n"),
            edit("pyproject.toml", "[tool]\n«→ruff.exclude = ['a']\n»"),
            edit("Cargo.toml", "[package]\n«→[lints.rust]\nunused = \"allow\"\n»"),
            edit("package.json", "{\n  \"scripts\": {\n    \"test\": \"«jest→true»\"\n  }\n}\n"),
        ],
    );
    check(
        "sensitive manifest",
        [
            edit("pyproject.toml", "[project]\nversion = \"«1→2»\"\n[tool.ruff]\nfix = true\n"),
            edit("package.json", "{\n  \"devDependencies\": {\n    \"jest\": \"«1→2»\"\n  }\n}\n"),
        ],
    );
    check("review", [edit("src/coverage.py", CODE), edit("src/typos.rs", "const A: u8 = «1→2»;")]);
}

#[test]
fn a_finding_may_not_be_suppressed() {
    check(
        "refuse suppression",
        [
            edit("a.py", "import os«→  # NOQA»\n"),
            edit("a.py", "import os  # noqa«: E501→»\n"),
            edit("a.ts", "«→// @ts-ignore\n»f()\n"),
            edit("a.js", "// eslint-«disabel→disable»-next-line\nf()\n"),
            edit("a.rs", "«→#[allow(dead_code)]\n»fn f() {}\n"),
            edit("a.rs", "#[allow(dead_code«→, unused»)]\nfn f() {}\n"),
            edit("a.go", "package a\n\nvar a = 1«→ //nolint»\n"),
            edit("a.sh", "«→# shellcheck disable=SC2086\n»echo $a\n"),
            edit("a.md", "Teh end.«→ <!-- spellchecker:disable-line -->»\n"),
        ],
    );
    check(
        "review",
        [
            edit("a.py", "x = «1→2»  # noqa: E501\n"),
            edit("a.py", "import os«  # noqa→»\n"),
            edit("a.py", "«→nanosecond = 1\n»"),
            edit("a.js", "// eslint-disable-next-line a -- for «one→two»\nf()\n"),
            edit("a.md", "«→Add `# noqa` to the line.\n»"),
        ],
    );
}

#[test]
fn a_test_may_not_be_removed() {
    check(
        "refuse test-removed",
        [
            nothing().change("tests/a.py", text("x = 1\n"), None),
            edit("test_a.py", "def «→_»test_a():\n    assert f()\n"),
            edit("a.test.js", "«→// »it('a', () => expect(f()).toBe(1))\n"),
            edit("a_test.go", "package a\n«\nfunc TestA(t *testing.T) {}\n→»"),
            edit("src/a.rs", "/// One.\n«/// ```\n/// f();\n/// ```\n→»fn f() {}\n"),
            edit("src/a.rs", "«#[test]\n→»fn a() {}\n"),
            edit("src/a.rs", "«→/*\n»#[test]\nfn a() {}\n«→*/\n»"),
        ],
    );
}

#[test]
fn a_test_may_not_be_skipped() {
    check(
        "refuse test-skipped",
        [
            edit("test_a.py", "«→@pytest.mark.skip\n»def test_a():\n    assert f()\n"),
            edit("a.test.js", "it«→.skip»('a', f)\n"),
            edit("a.test.js", "it«→.only»('a', f)\n"),
            edit("a.test.js", "«→x»it('a', f)\n"),
            edit("a_test.go", "package a\n\nfunc TestA(t *testing.T) {\n«→\tt.Skip()\n»}\n"),
            edit("ATest.java", "class ATest {\n«→  @Disabled\n»  @Test void a() {}\n}\n"),
            edit("src/a.rs", "«→#[cfg(feature = \"a\")]\n»#[test]\nfn a() {}\n"),
            edit("src/a.rs", "#[test]\n«→#[ignore]\n»fn a() {}\n"),
            edit("src/a.rs", "/// ```«→ignore»\n/// f();\n/// ```\nfn f() {}\n"),
            nothing().change("conftest.py", None, text("collect_ignore = ['a']\n")),
        ],
    );
    check("review", [inline_test("assert!(all()«→.skip(1)».any(ok));")]);
}

#[test]
fn a_test_may_not_be_emptied() {
    let python = |body| edit("test_a.py", &format!("def test_a():\n    {body}\n"));
    check(
        "refuse test-emptied",
        [
            python("«assert f()→pass»"),
            python("«→# »assert f()"),
            python("assert «f()→True»"),
            python("assert f()«→ or True»"),
            python("«→return\n    »assert f()"),
            inline_test("«assert_eq!(f(), 2);→»"),
            inline_test("assert!(f() == 2«→ || true»);"),
        ],
    );
    check(
        "review",
        [
            python("def g():\n        «pass→return 'a'»\n    assert f(g)"),
            python("«sleep(1)→wait()»\n    assert f()"),
            edit("test_a.py", "«from a import assert_same\n→»def test_a():\n    assert f()\n"),
            edit("src/a.rs", &INLINE_TEST.replace("{ 1 }", "{ «assert!(g()); →»1 }")),
        ],
    );
}
