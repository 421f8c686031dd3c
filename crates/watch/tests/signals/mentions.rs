//! `broken-assumption`: which mentions of something gone are worth an interruption.

use crate::project::{DELETED, Files, Project, notifies};

/// For each insight, whether it notifies.
fn told(before: Files<'_>, change: Files<'_>) -> Vec<bool> {
    let project = Project::with(before);
    project.commit("Change", change);
    project.commits().broken_assumption(&[]).unwrap().iter().map(notifies).collect()
}

#[test]
fn a_document_interrupts_if_it_instructs_and_not_if_it_describes() {
    let web = "See [it](https://git.example/ann/pad/blob/main/lib/gone.rb).\n";
    let cases = [
        ("README.md", "The parser is in `lib/gone.rb`.\n", true),
        ("README.md", "Name a file, e.g. `lib/gone.rb`.\n", false),
        ("docs/a.md", "The parser is in `lib/gone.rb`.\n", false),
        ("docs/a.md", "First run `ruby lib/gone.rb`.\n", true),
        ("docs/a.md", "```sh\nruby lib/gone.rb\n```\n", true),
        ("docs/a.md", "```\nlib/gone.rb  the parser\n```\n", false),
        ("docs/a.md", "See [it](../lib/gone.rb).\n", false),
        ("docs/index.md", "See [it](../lib/gone.rb).\n", true),
        ("README.md", &format!("{}See [it](lib/gone.rb).\n", "Text.\n".repeat(200)), false),
        ("sep/sep-012.md", "Edit lib/gone.rb\n", false),
        ("docs/SUMMARY.md", "- [It](../lib/gone.rb)\n", true),
        ("docs/releasing.md", "See [it](../lib/gone.rb).\n", false),
        ("README.md", web, true),
        ("docs/a.md", web, false),
        ("docs/a.md", "### [Parser](../lib/gone.rb#L3)\n", false),
        ("docs/cache-design.md", "Edit lib/gone.rb\n", false),
        (".planner/a.md", "Edit lib/gone.rb\n", false),
        (".claude/skills/a/SKILL.md", "Edit lib/gone.rb\n", true),
    ];
    for (path, text, expected) in cases {
        let manifest = ("pad.gemspec", "s.homepage = 'https://git.example/ann/pad'\n");
        let before = [("lib/gone.rb", "x\n"), manifest, (path, text)];
        assert_eq!(told(&before, &[("lib/gone.rb", DELETED)]), [expected], "{path}: {text}");
    }
}

#[test]
fn config_and_scripts_interrupt_only_if_they_need_the_file() {
    let cases = [
        ("lib/a.py", "jobs.json", r#"{"run": "python lib/a.py"}"#, true),
        ("lib/a.py", "jobs.json", r#"{"what": "Add the parser to lib/a.py"}"#, false),
        ("lib/a.py", "lint.toml", r#""lib/a.py" = ["E1"]"#, false),
        ("tests/test_a.py", "lint.toml", r#"path = "tests/test_a.py""#, false),
        ("tests/test_a.py", ".github/workflows/a.yml", "run: pytest tests/test_a.py", true),
        ("lib/a.js", "Gruntfile.js", "eslint: {\n  target: [\n    'lib/a.js'\n", false),
        ("etc/a.sh", "Dockerfile", r#"CMD [ "etc/a.sh" ]"#, true),
        ("etc/a.sh", "jobs.yml", "run: etc/a.sh # build the docs and publish", true),
        ("etc/a.json", "run.sh", "jq . etc/a.json", true),
        ("etc/a.sh", ".github/workflows/a.yml", "- name: Run etc/a.sh", false),
        ("etc/a.sh", ".github/workflows/a.yml", "- { name: Go, run: etc/a.sh }", true),
        ("etc/a.sql", "docker-compose.yml", "- ./etc/a.sql:/init.sql", true),
        ("etc/a.css", "theme.json", r#""sheet": "etc/a.css""#, false),
        ("etc/a.js", "package.json", r#""build": "node etc/a.js""#, true),
        ("etc/a.js", "package.json", r#""copy-fonts": "node etc/a.js""#, false),
        ("etc/a.txt", ".github/workflows/a.yml", "cache-dependency-path: etc/a.txt", false),
        ("etc/a.json", "run.sh", "if [ -f etc/a.json ]; then\n  jq . etc/a.json\nfi", false),
    ];
    for (gone, path, text, expected) in cases {
        assert_eq!(told(&[(gone, "x\n"), (path, text)], &[(gone, DELETED)]), [expected], "{text}");
    }
}

#[test]
fn a_message_or_the_end_of_a_windows_path_is_no_use() {
    let cases = [
        ("scripts/a.bat", r"C:\Kits\bin\sign.exe a", 0),
        ("scripts/a.bat", r"call .\sign.exe a", 1),
        ("scripts/a.js", "console.error('cannot start sign.exe')", 0),
    ];
    for (path, text, expected) in cases {
        let before = [("scripts/sign.exe", "x\n"), (path, text)];
        assert_eq!(told(&before, &[("scripts/sign.exe", DELETED)]).len(), expected, "{text}");
    }
}

#[test]
fn a_file_that_the_product_still_names_is_made_at_run_time() {
    for (code, expected) in [("save('state/jobs.json')\n", false), ("save()\n", true)] {
        let readme = ("README.md", "Edit state/jobs.json\n");
        let before = [("state/jobs.json", "{}\n"), ("state/a", "a\n"), ("app.py", code), readme];
        assert_eq!(told(&before, &[("state/jobs.json", DELETED)]), [expected]);
    }
}

#[test]
fn a_variable_that_config_still_sets_interrupts_only_if_it_was_renamed() {
    let cases = [
        ("app.js", "SHOP_QUIET", "go(process.env.SHOP_SILENT)\n", &[true][..]),
        ("app.js", "SHOP_QUIET", "go()\n", &[false]),
        ("app.js", "SHOP_QUIET", "prefix = 'SHOP_'\ngo(shopEnv('QUIET'))\n", &[]),
        ("app.js", "SHOP_QUIET", "go(process.env.QUIET)\n", &[true]),
        ("scripts/a.js", "SHOP_QUIET", "go()\n", &[false]),
        ("app.js", "GH_TOKEN", "go()\n", &[]),
    ];
    for (reader, name, after, expected) in cases {
        let (reads, sets) = (format!("go(process.env.{name})\n"), format!("env:\n  {name}: 1\n"));
        let before = [(reader, &*reads), (".github/workflows/a.yml", &sets)];
        assert_eq!(told(&before, &[(reader, after)]), expected, "{reader} {name} {after}");
    }
}

#[test]
fn a_flag_that_is_defined_over_several_lines_is_alive() {
    let one_line = "cli.option('-p, --prompt <text>', 'Ask');\n";
    let before = [("scripts/cli.js", one_line), ("README.md", "node scripts/cli.js --prompt a\n")];
    let spread = "cli.option(\n  '-p, --prompt <text>',\n  'Ask'\n);\n";
    assert!(told(&before, &[("scripts/cli.js", spread)]).is_empty());
    assert_eq!(told(&before, &[("scripts/cli.js", "cli.run();\n")]), [true]);
}

#[test]
fn a_manual_interrupts_if_it_imports_a_removed_name_and_a_word_is_not_a_path() {
    for (text, expected) in [
        ("- `load_rules`: reads them\n", false),
        ("It calls `load_rules(a)`.\n", false),
        ("```python\nfrom rules import load_rules\n```\n", true),
    ] {
        let before = [("rules.py", "def load_rules(path):\n"), ("docs/a.md", text)];
        assert_eq!(told(&before, &[("rules.py", "\n")]), [expected], "{text}");
    }
    for (text, expected) in [
        ("USER web-shop\n", 0),
        ("FROM ${{ github.repository_owner }}/web-shop\n", 0),
        ("RUN sh web-shop\n", 1),
    ] {
        let before = [("web-shop", "x\n"), ("Dockerfile", text)];
        assert_eq!(told(&before, &[("web-shop", DELETED)]).len(), expected, "{text}");
    }
}

#[test]
fn what_was_moved_is_missed_in_more_places_than_what_was_dropped() {
    let cases = [
        ("etc/a.css", "theme.json", r#""sheet": "etc/a.css""#, [false, true]),
        ("etc/a.ini", "scripts/a.py", "read('etc/a.ini')", [true, true]),
        ("etc/a.ini", "etc/bin/a.py", "write('a.ini')", [false, true]),
        ("etc/a.sh", ".claude/settings.json", r#""Bash(etc/a.sh:*)""#, [false, false]),
        ("etc/a.go", ".golangci.yml", "- path: etc/a.go", [false, false]),
        ("etc/a.md", "docs_old/a.md", "[It](../etc/a.md)", [false, false]),
        ("etc/a.css", "MANIFEST.in", "exclude etc/a.css", [false, false]),
        ("etc/a.md", "docs/a.md", "See [it](../etc/a.md).", [false, true]),
        ("etc/a.md", "docs/a.md", "See [it](/etc/a.md).", [false, false]),
        ("etc/a.png", "docs/a.md", "![It](../etc/a.png)", [false, false]),
        ("etc/a.png", "README.md", "![It](etc/a.png)", [true, true]),
        ("etc/a.png", "README.md", "Use `etc/a.png`.", [false, false]),
        ("etc/a.go", "Makefile", "all: $(shell find etc/a.go 2>/dev/null)", [false, true]),
    ];
    for (gone, path, text, expected) in cases {
        let (before, new) = ([(gone, "x\n"), (path, text)], gone.replace("etc", "share"));
        let changes = [&[(gone, DELETED)][..], &[(gone, DELETED), (&new, "x\n")]];
        assert_eq!(changes.map(|it| told(&before, it)), expected.map(|it| vec![it]), "{text}");
    }
}

#[test]
fn what_a_build_makes_or_a_program_finds_where_it_is_run_does_not_interrupt() {
    let cases = [
        ("web/dist/a.js", "Dockerfile", "COPY web/dist /srv", true),
        ("web/dist/a.js", "Dockerfile", "COPY --from=build web/dist /srv", false),
        ("dist/a.min.js", "examples/a.js", "send('../dist/a.min.js')", false),
        ("web/package-lock.json", "release.sh", "git add web/package-lock.json", true),
        ("shop/main.go", "install.sh", "cd ./shop", true),
        ("shop/main.go", "Makefile", "docker build ./shop", true),
        ("web/a/b.js", "web/all.sh", "if [ -f a/b.js ]; then\n  node a/b.js\nfi", false),
        ("shop/main.go", "install.sh", "mv ./shop /opt", false),
        ("examples/cart.json", "examples/a.py", "load('cart.json')", true),
        ("cart.json", "examples/a.py", "load('cart.json')", false),
    ];
    for (gone, path, text, expected) in cases {
        let told = told(&[(gone, "x\n"), (path, text)], &[(gone, DELETED)]);
        assert_eq!(told.contains(&true), expected, "{gone}: {text}");
    }
}

#[test]
fn after_an_overhaul_scripts_interrupt_and_documents_do_not() {
    let names = Vec::from_iter((0..100).map(|n| format!("new/{n}.py")));
    for (path, others, expected) in
        [("README.md", 99, true), ("README.md", 100, false), ("run.sh", 100, true)]
    {
        let added = names[..others].iter().map(|it| (it.as_str(), "new\n"));
        let change = Vec::from_iter(added.chain([("lib/a.py", DELETED)]));
        assert_eq!(told(&[("lib/a.py", "x\n"), (path, "python lib/a.py\n")], &change), [expected]);
    }
}

#[test]
fn a_flag_of_a_program_that_a_runner_starts_is_that_programs() {
    for (command, expected) in [
        ("uv run ruff check --fix-all", 0),
        ("docker run -it --fix-all shop", 0),
        ("uv run shop --fix-all", 1),
        ("cargo run -- --fix-all", 1),
    ] {
        let before = [(".hooks/a.py", "parser.add_argument('--fix-all')\n"), ("Makefile", command)];
        assert_eq!(told(&before, &[(".hooks/a.py", "\n")]).len(), expected, "{command}");
    }
}

#[test]
fn what_is_switched_off_hidden_or_only_selects_files_does_not_interrupt() {
    let cases = [
        (".github/workflows/a.yml", "run: sh etc/a.sh", true),
        (".github/workflows/off/a.yml", "run: sh etc/a.sh", false),
        ("_.github/workflows/a.yml", "run: sh etc/a.sh", false),
        (".github/ISSUE_TEMPLATE/a.yml", "value: sh etc/a.sh", false),
        (".github/workflows/a.yml", "key: ${{ hashFiles('etc/a.sh') }}", false),
        (".github/workflows/a.yml", "run: git diff HEAD^ | etc/a.sh", true),
        ("hooks.yml", "files: ^etc/a.sh", false),
        ("README.md", "<!-- Once:\nRun etc/a.sh\n-->\n", false),
        ("README.md", "<!-- Now: -->\nRun etc/a.sh\n", true),
        ("README.md", "- [2024/06/22] Run etc/a.sh\n", false),
        ("docs/a.md", "> This page is outdated.\n\n\nRun etc/a.sh\n", false),
        ("src/shop/formats.md", "Run etc/a.sh\n", false),
        ("src/docs/formats.md", "Run etc/a.sh\n", true),
    ];
    for (path, text, expected) in cases {
        let before = [("etc/a.sh", "x\n"), (path, text)];
        let moved = [("etc/a.sh", DELETED), ("share/a.sh", "x\n")];
        assert_eq!(told(&before, &moved), [expected], "{path}: {text}");
    }
}

#[test]
fn a_name_that_means_something_else_or_lives_on_does_not_interrupt() {
    let (flag, variable) = ("add_argument('--robot')\n", "os.getenv('HIP_PATH')\n");
    let cases = [
        (flag, "README.md", "shop --robot 1\n", true),
        (flag, "README.md", "shop --robot.port 1\n", false),
        (variable, "README.md", "Set `HIP_PATH`.\n", true),
        (variable, "build.ps1", "cc $env:HIP_PATH\n", false),
        ("def evaluate():\n", "examples/a.py", "cli.evaluate()\n", true),
        ("def evaluate():\n", "examples/a.py", "shop.evaluate()\n", false),
        ("def eval():\n", "examples/a.py", "eval(code)\n", false),
        (
            "def load_all():\n",
            "examples/a.py",
            "def a(\n  load_all: bool,\n):\n  load_all\n",
            false,
        ),
    ];
    for (gone, path, text, expected) in cases {
        let told = told(&[("shop/cli.py", gone), (path, text)], &[("shop/cli.py", "\n")]);
        assert_eq!(told.contains(&true), expected, "{text}");
    }
    let before = [("shop/cli.py", flag), ("tests/run.py", flag), ("README.md", "shop --robot\n")];
    assert!(told(&before, &[("shop/cli.py", "\n")]).is_empty());
}

#[test]
fn what_a_script_writes_or_still_finds_is_not_missed() {
    let writes = [("output.txt", "x\n"), ("run.sh", "log=$(pwd)/output.txt\n")];
    assert_eq!(told(&writes, &[("output.txt", DELETED)]), [false]);
    let foreign = [("lib/a.c", "x\n"), ("build.sh", "ls ${SHOP_BACKEND_CUDA_ROOT}/lib\n")];
    assert!(told(&foreign, &[("lib/a.c", DELETED)]).is_empty());
    for (to, expected) in [("examples/parser.py", 0), ("other/parser.py", 1)] {
        let before = [("parser.py", "x = 1\n"), ("examples/a.py", "from parser import x\n")];
        assert_eq!(told(&before, &[("parser.py", DELETED), (to, "x = 1\n")]).len(), expected);
    }
}

#[test]
fn a_directory_that_became_a_submodule_still_has_its_files() {
    let project = Project::with(&[("kit/a.sh", "x\n"), ("run.sh", "sh kit/a.sh\n")]);
    let link = format!("160000,{},kit", project.git(&["rev-parse", "HEAD"]));
    project.git(&["rm", "-r", "kit"]);
    project.git(&["update-index", "--add", "--cacheinfo", &link]);
    project.git(&["commit", "-m", "Split off the kit"]);
    assert_eq!(project.commits().broken_assumption(&[]).unwrap(), []);
}

#[test]
fn flags_that_a_library_derives_from_now_on_are_not_gone() {
    let flags =
        String::from_iter(["one", "two", "six"].map(|it| format!("add_argument('--{it}')\n")));
    let before = [("cli.py", &*flags), ("README.md", "python cli.py --one\n")];
    assert!(told(&before, &[("cli.py", "derive(main)\n")]).is_empty());
    assert_eq!(told(&before, &[("cli.py", "add_argument('--ten')\n")]), [true]);
}

#[test]
fn a_flag_or_variable_that_a_library_makes_of_a_field_is_not_gone() {
    let flag = ("parser.add_argument(\"--dry-run\")\n", "Run `tool --dry-run`.\n");
    let variable = ("url = os.environ[\"SHOP_DB_URL\"]\n", "Set `SHOP_DB_URL`.\n");
    let settings =
        "class Settings(BaseSettings):\n    model_config = Config(env_prefix=\"SHOP_\")\n";
    let cases = [
        (flag, "import typer\ndef main(path: str, dry_run: bool = False):\n".into(), false),
        (flag, "import typer\ndef main(path: str, test_run: bool = False):\n".into(), true),
        (
            flag,
            "import typer\ndef main(\n  dry_run: bool = Option(\n  False, '--preview'),\n".into(),
            true,
        ),
        (
            flag,
            "import typer\ndef main(dry_run: bool, level = Option(1, '--depth')):\n".into(),
            false,
        ),
        (variable, format!("{settings}    db_url: str = Field(alias='DATABASE')\n"), true),
        (flag, "def main(path: str, dry_run: bool = False):\n".into(), true),
        (variable, format!("{settings}    db_url: str\n"), false),
        (variable, format!("{settings}    database: str\n"), true),
        (variable, format!("{}    db_url: str\n", settings.replace("SHOP_", "APP_")), true),
    ];
    for ((before, readme), after, is_gone) in cases {
        let found = told(&[("tool.py", before), ("README.md", readme)], &[("tool.py", &after)]);
        assert_eq!(found, if is_gone { vec![true] } else { vec![] }, "{after}");
    }
}

#[test]
fn typescript_imports_a_module_by_the_name_that_it_is_compiled_to() {
    let code = "export const limit = 1;\n";
    let change = [("scripts/util.js", DELETED), ("scripts/util.ts", code)];
    for (user, expected) in [("scripts/run.ts", vec![]), ("scripts/run.js", vec![true])] {
        let before = [("scripts/util.js", code), (user, "import { limit } from './util.js';\n")];
        assert_eq!(told(&before, &change), expected, "{user}");
    }
}

#[test]
fn an_entry_point_needs_its_module() {
    let code = "def main():\n    return 0\n";
    let change = [("shop/cli.py", DELETED), ("shop/commands.py", code)];
    for (user, expected) in [
        (("pyproject.toml", "[project.scripts]\nshop = \"shop.cli:main\"\n"), vec![true]),
        (("scripts/serve.sh", "uvicorn shop.cli:app\n"), vec![true]),
        (("scripts/serve.sh", "curl shop.cli:8080\n"), vec![]),
    ] {
        assert_eq!(told(&[("shop/cli.py", code), user], &change), expected, "{user:?}");
    }
}
