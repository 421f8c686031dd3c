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
        ("docs/a.md", "See [it](../lib/gone.rb).\n", true),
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
fn a_variable_that_another_program_reads_or_that_only_a_script_read_does_not_interrupt() {
    let cases = [
        ("app.js", "SHOP_QUIET", &[true][..]),
        ("scripts/a.js", "SHOP_QUIET", &[false]),
        ("app.js", "GH_TOKEN", &[]),
    ];
    for (reader, name, expected) in cases {
        let (reads, sets) = (format!("go(process.env.{name})\n"), format!("env:\n  {name}: 1\n"));
        let before = [(reader, &*reads), (".github/workflows/a.yml", &sets)];
        assert_eq!(told(&before, &[(reader, "go()\n")]), expected, "{reader} {name}");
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
fn a_manual_interrupts_if_it_shows_a_name_in_use_and_a_word_is_not_a_path() {
    for (text, expected) in
        [("- `load_rules`: reads them\n", false), ("Try `load_rules(a)`.\n", true)]
    {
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
