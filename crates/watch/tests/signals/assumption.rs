use driveby_core::Globs;
use driveby_core::insight::{Invariant, Observation};
use driveby_watch::signals::{BranchCache, is_about_open_branches};

use crate::project::{DELETED, Files, NOW, Project, notified_lines, notifies};

const OLD: &str = "def load_rules(path):\n    return path\n";
const NEW: &str = "def read_rules(path):\n    return path\n";
const NONE: [&str; 0] = [];

fn broken(project: &Project) -> Vec<Observation> {
    project.commits().broken_assumption(&[]).unwrap()
}

fn cited(before: Files<'_>, change: Files<'_>) -> Vec<String> {
    let project = Project::with(before);
    project.commit("Change", change);
    notified_lines(&broken(&project))
}

#[test]
fn a_renamed_script_is_reported_with_its_new_name_until_its_users_follow() {
    let script = "#!/bin/sh\necho build\n";
    let project = Project::with(&[
        ("scripts/build.sh", script),
        (".github/workflows/ci.yml", "steps:\n  - run: ./scripts/build.sh\n"),
        ("docs/dev.md", "\u{feff}# Dev\r\n\r\nSee [the script](../scripts/build.sh).\r\n"),
    ]);
    project.commit("Rename", &[("scripts/build.sh", DELETED), ("scripts/make.sh", script)]);
    let found = broken(&project);
    assert_eq!(notified_lines(&found), [".github/workflows/ci.yml:2", "docs/dev.md:3"]);
    assert!(found[0].message.contains("`scripts/build.sh` with `scripts/make.sh`"), "{found:?}");
    project.commit("Follow", &[(".github/workflows/ci.yml", "- run: ./scripts/make.sh\n")]);
    assert!(project.holds(&found[0]));
    project.commit("Follow", &[("docs/dev.md", DELETED)]);
    assert!(!project.holds(&found[0]));
}

#[test]
fn other_paths_and_the_record_of_the_past_are_not_uses() {
    let before = [
        ("conf/app.toml", "a = 1\n"),
        ("setup.py", "setup()\n"),
        ("out/site.css", "a {}\n"),
        ("CHANGELOG.md", "- Added conf/app.toml\n"),
        ("docs/upgrading.md", "Edit conf/app.toml\n"),
        ("README.md", "Edit /etc/conf/app.toml, myconf/app.toml or conf/app.toml.bak\n"),
        ("docs/a.md", "`conf/app.toml` was removed.\n\n\nPut this in your `setup.py`.\n"),
        ("demo/README.md", "Edit conf/app.toml\n"),
        ("demo/conf/app.toml", "b = 2\n"),
        ("Makefile", "clean:\n\trm -f conf/app.toml\nserve:\n\tserve out/site.css\n"),
    ];
    let change = [
        ("conf/app.toml", DELETED),
        ("setup.py", DELETED),
        ("out/site.css", DELETED),
        (".gitignore", "out/\n"),
    ];
    assert_eq!(cited(&before, &change), NONE);
}

#[test]
fn a_removed_directory_or_module_is_missed_by_its_users() {
    let before = [
        ("examples/chat/main.go", "package main\n"),
        ("pkg/legacy.py", "x = 1\n"),
        ("README.md", "Run `cd examples/chat`, and chat.\n"),
        ("scripts/report.py", "from pkg.legacy import x\n"),
    ];
    let change = [("examples/chat/main.go", DELETED), ("pkg/legacy.py", DELETED)];
    assert_eq!(cited(&before, &change), ["README.md:1", "scripts/report.py:1"]);
}

#[test]
fn two_removed_files_on_one_line_are_both_named() {
    let line = ("run.sh", "cat conf/a.toml conf/b.toml\n");
    let project = Project::with(&[("conf/a.toml", "a\n"), ("conf/b.toml", "b\n"), line]);
    let heads = [project.branch("side", "main", &[("more.sh", "wc conf/a.toml conf/b.toml\n")])];
    project.commit("Remove", &[("conf/a.toml", DELETED), ("conf/b.toml", DELETED)]);
    let mut cache = BranchCache::default();
    let on_branch = project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
    for (found, line) in [(broken(&project), "run.sh:1"), (on_branch, "more.sh:1")] {
        assert_eq!(notified_lines(&found), [line]);
        assert!(found[0].message.contains("`conf/a.toml` and `conf/b.toml`, which"), "{found:?}");
    }
}

#[test]
fn contents_that_the_clone_lacks_cost_only_their_own_file() {
    let readme = ("README.md", "Call `load_rules()`.\n");
    let project = Project::with(&[("app/rules.py", OLD), ("app/big.py", "a = 1\n"), readme]);
    let change = [("app/big.py", DELETED), ("app/other.py", "b = 2\n"), ("app/rules.py", NEW)];
    project.commit("Fix the rules", &change);
    project.lose("main~:app/big.py");
    assert_eq!(notified_lines(&broken(&project)), ["README.md:1"]);
}

#[test]
fn a_search_that_finds_nothing_is_no_fault_where_contents_are_lacking() {
    let project = Project::with(&[("app/rules.py", OLD), ("data.txt", "large\n")]);
    project.commit("Fix the rules", &[("app/rules.py", NEW)]);
    project.lose("main:data.txt");
    assert_eq!(notified_lines(&broken(&project)), NONE);
}

#[test]
fn a_symbol_is_missed_only_if_it_is_defined_nowhere() {
    let before = [
        ("app/rules.py", OLD),
        ("README.md", "Call `load_rules()`.\nOr `load_rules_file()`.\n"),
        ("scripts/check.py", "from app.rules import load_rules\n"),
        ("docs/own.md", "```python\ndef load_rules():\n    pass\n```\n"),
    ];
    assert_eq!(cited(&before, &[("app/rules.py", NEW)]), ["README.md:1", "scripts/check.py:1"]);
    let remark = format!("{NEW}    \"\"\"Like load_rules.\"\"\"\n");
    assert_eq!(cited(&before, &[("app/rules.py", &remark)]).len(), 2);
    assert_eq!(cited(&before, &[("app/rules.py", "\n"), ("app/io.py", OLD)]), NONE);
    assert_eq!(
        cited(&before, &[("app/rules.py", &format!("{NEW}load_rules = read_rules\n"))]),
        NONE
    );
    assert_eq!(cited(&before, &[("app/rules.py", "from other import load_rules\n")]), NONE);
}

#[test]
fn a_plain_word_is_not_taken_for_a_symbol() {
    let before =
        [("a.js", "function update() {}\n"), ("README.md", "We update often: `db.update()`.\n")];
    assert_eq!(cited(&before, &[("a.js", "\n")]), NONE);
}

#[test]
fn a_removed_flag_is_missed_but_another_programs_is_not() {
    let readme = ("README.md", "tool --dry-run\ngit push --dry-run\ntool --dry-run-all\n");
    let definitions = [
        ("cli.py", "parser.add_argument(\"-n\", \"--dry-run\")\n"),
        ("src/main.rs", "#[arg(short, long)]\ndry_run: bool,\n"),
        ("main.go", "var dry = flag.Bool(\"dry-run\", false, \"\")\n"),
        ("cli.js", "program.option('-n, --dry-run', 'Only show');\n"),
    ];
    for (path, text) in definitions {
        let renamed = text.replace("dry", "test");
        assert_eq!(cited(&[readme, (path, text)], &[(path, &renamed)]), ["README.md:1"], "{path}");
    }
    let by_hand = ("src/main.rs", "Arg::new(\"n\").long(\"dry-run\")\n");
    assert_eq!(cited(&[readme, by_hand], &[definitions[1]]), NONE);
}

#[test]
fn a_variable_is_missed_once_nothing_reads_it() {
    let before = [
        ("app.py", "url = os.environ.get(\"SHOP_DB_URL\")\nhome = os.getenv(\"HOME\")\n"),
        ("wsgi.py", "kind = environ[\"HTTP_ACCEPT\"]\n"),
        ("README.md", "Send `HTTP_ACCEPT`.\n"),
        ("compose.yml", "environment:\n  SHOP_DB_URL: db\n  HOME: /srv\n"),
        (".env.example", "SHOP_DB_URL=db\nSHOP_DB_URL_2=db\n"),
    ];
    let change = ("app.py", "url = os.environ.get(\"SHOP_DATABASE\")\n");
    assert_eq!(cited(&before, &[change, ("wsgi.py", "\n")]), [".env.example:1", "compose.yml:2"]);
    assert_eq!(cited(&before, &[change, ("run.sh", "psql \"$SHOP_DB_URL\"\n")]), NONE);
}

#[test]
fn a_command_still_works_after_a_cd_to_where_its_file_went() {
    let moved = [("demo/paint.py", DELETED), ("demo/art/paint.py", OLD)];
    for (place, expected) in [
        ("shop/demo/art", 0),
        ("demo/art/", 0),
        ("demo", 1),
        ("mydemo/art", 1),
        ("web/demo/art", 1),
        ("demo/art; cd ..", 1),
    ] {
        let page = format!("```\ncd {place}\npython paint.py\n```\n");
        let before = [("demo/paint.py", OLD), ("demo/README.md", &page), ("web/a.js", "1\n")];
        assert_eq!(cited(&before, &moved).len(), expected, "{place}");
    }
}

#[test]
fn a_variable_of_the_environment_is_not_a_constant_and_a_tests_module_is_not_everybodys() {
    let constant =
        [("app/a.py", "RAY_VERSION = 1\n"), ("run.sh", "pip install ray==$RAY_VERSION\n")];
    assert_eq!(cited(&constant, &[("app/a.py", "\n")]), NONE);
    let user = ("scripts/a.py", "from utils.timer import load_rules\n");
    for (module, expected) in [("tests/utils/timer.py", 0), ("app/utils/timer.py", 1)] {
        assert_eq!(cited(&[(module, OLD), user], &[(module, DELETED)]).len(), expected, "{module}");
    }
}

#[test]
fn a_branch_that_adds_a_use_of_what_is_gone_is_warned() {
    let old_use = "load_rules(1)\n";
    let project = Project::with(&[("app/rules.py", OLD), ("app/main.py", old_use)]);
    let heads = [
        project.branch("uses", "main", &[("app/new.py", "import os\nrules = load_rules(2)\n")]),
        project.branch("beside", "main", &[("app/main.py", &format!("{old_use}\n\nmore()\n"))]),
        project.branch("reworded", "main", &[("app/main.py", "load_rules(3)\n")]),
        project.branch("tested", "main", &[("tests/test_b.py", "load_rules(4)\n")]),
        project.branch(
            "method",
            "main",
            &[("c.py", "this.load_rules()\nprivate load_rules() {\n")],
        ),
        project.branch("own", "main", &[("b.py", "def load_rules():\n    pass\nload_rules()\n")]),
    ];
    let mut cache = BranchCache::default();
    let mut run = || project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
    assert_eq!(run(), []);
    project.commit("Rename", &[("app/rules.py", NEW), ("app/main.py", "read_rules(1)\n")]);
    let found = run();
    assert_eq!(notified_lines(&found), ["app/new.py:2"]);
    let warned = Vec::from_iter(found.iter().flat_map(|it| &it.concerns.branches));
    assert!(found.iter().all(is_about_open_branches) && warned == ["tested", "uses"], "{warned:?}");
    assert_eq!(run(), found);
    project.commit("Keep the old name", &[("app/old.py", OLD)]);
    assert_eq!(run(), []);
}

#[test]
fn a_declared_invariant_is_raised_until_its_companion_follows() {
    let globs = |list: &[&str]| Globs::new(list.iter().map(|&it| it.into()).collect()).unwrap();
    let invariant = |changes_with| Invariant {
        paths: globs(&["schema/*.sql"]),
        rule: "The model mirrors the schema".into(),
        changes_with: globs(changes_with),
    };
    let invariants = [invariant(&["model.py"]), invariant(&[])];
    let project = Project::with(&[("schema/a.sql", "1\n"), ("model.py", "1\n")]);
    let found = || project.commits().broken_assumption(&invariants).unwrap();
    project.commit("Elsewhere", &[("schema/notes.md", "1\n")]);
    assert_eq!(found(), []);
    project.commit("Add a column", &[("schema/a.sql", "2\n")]);
    let raised = found();
    assert!(raised.len() == 2 && raised.iter().all(|it| notifies(it) && project.holds(it)));
    assert!(
        raised[0].message.ends_with("schema/a.sql but not model.py: The model mirrors the schema")
    );
    project.commit("Follow", &[("model.py", "2\n")]);
    assert_eq!((project.holds(&raised[0]), found()), (false, vec![raised[1].clone()]));
    project.commit("Undo", &[("schema/a.sql", "1\n")]);
    assert!(!project.holds(&raised[1]));
}

#[test]
fn a_mention_that_breaks_nothing_is_logged_without_interrupting() {
    let cases = [
        ("Rakefile", "excluded_files = %w[lib/gone.rb]\n", false),
        ("Rakefile", "loaded_files = %w[lib/gone.rb]\n", true),
        ("lint.sh", "lint --ignore lib/gone.rb\n", false),
        ("lint.sh", "lint --ignore other lib/gone.rb\n", true),
        (".github/workflows/a.yml", "paths:\n  - lib/gone.rb\n", false),
        (".github/workflows/a.yml", "run:\n  - lib/gone.rb\n", true),
        ("docs/plans/a.md", "Edit lib/gone.rb\n", false),
        ("docs/guide/a.md", "Edit lib/gone.rb\n", true),
        ("Gruntfile.js", "files: ['lib/*', '!lib/gone.rb']\n", false),
        ("Gruntfile.js", "files: ['lib/*', 'lib/gone.rb']\n", true),
        ("README.md", "$ list\nlib/gone.rb\n", false),
        ("README.md", "$ ruby lib/gone.rb\n", true),
        (".github/CODEOWNERS", "lib/gone.rb @ann\n", false),
        ("lib/README.md", "Edit gone.rb\n", true),
        ("lib/about.md", "Edit gone.rb\n", false),
        ("lib/site.yml", "script: gone.rb\n", true),
        ("lib/sub/site.yml", "script: gone.rb\n", false),
        ("docs/guide/a.md", "// load lib/gone.rb\n", false),
    ];
    for (path, text, expected) in cases {
        let project = Project::with(&[("lib/gone.rb", "x\n"), (path, text)]);
        project.commit("Remove", &[("lib/gone.rb", DELETED)]);
        assert_eq!(Vec::from_iter(broken(&project).iter().map(notifies)), [expected], "{text}");
    }
}

#[test]
fn the_config_of_a_ci_that_was_left_does_not_interrupt() {
    let before = [("ci/test.sh", "x\n"), (".travis.yml", "script: ci/test.sh\n")];
    let removal = ("ci/test.sh", DELETED);
    assert_eq!(cited(&before, &[removal]), [".travis.yml:1"]);
    assert_eq!(cited(&before, &[removal, (".github/workflows/ci.yml", "on: push\n")]), NONE);
}

#[test]
fn one_removal_at_a_time_interrupts_a_branch_and_none_if_it_is_far_behind() {
    let project = Project::with(&[("app/rules.py", OLD), ("app/io.py", "def save_all():\n")]);
    let heads = [project.branch("topic", "main", &[("b.py", "load_rules(2)\nsave_all()\n")])];
    project.commit("Rename", &[("app/rules.py", NEW)]);
    project.commit("Remove", &[("app/io.py", "\n")]);
    let found = |cache: &mut _| project.open(&heads, NOW, cache).broken_assumption(cache).unwrap();
    let mut cache = BranchCache::default();
    let first = found(&mut cache);
    assert_eq!((first.len(), notified_lines(&first)), (2, vec!["b.py:1".into()]));
    for _ in 0..99 {
        project.git(&["commit", "--allow-empty", "-m", "More"]);
    }
    assert_eq!((found(&mut cache), found(&mut BranchCache::default())), (first, Vec::new()));
}

#[test]
fn a_pull_request_is_not_interrupted_for_a_removal_by_its_own_author() {
    for (name, author, expected) in
        [("pull/1", "a", false), ("pull/1", "b", true), ("topic", "a", true)]
    {
        let project = Project::with(&[("app/rules.py", OLD)]);
        let branch = project.branch(name, "main", &[("b.py", "load_rules(2)\n")]);
        let heads = [project.written_by(&format!("{author}@example.com"), branch)];
        project.commit("Rename", &[("app/rules.py", NEW)]);
        let mut cache = BranchCache::default();
        let found = project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{name} {author}");
    }
}

#[test]
fn a_branch_is_not_interrupted_for_what_its_merge_will_stop_at() {
    let calls = "first()\n\n\nlast()\n";
    let (clean, contested) =
        (calls.replace("last(", "load_rules("), calls.replace("first", "load_rules"));
    let reworked = OLD.replace("return path", "return None");
    let cases: [(Files<'_>, _); 4] = [
        (&[("app/main.py", &clean)], true),
        (&[("app/main.py", &contested)], false),
        (&[("b.py", "load_rules(2)\n"), ("app/rules.py", &reworked)], false),
        (&[("b.py", "load_rules(2)\n"), ("app/main.py", "other()\n")], true),
    ];
    for (files, expected) in cases {
        let project = Project::with(&[("app/rules.py", OLD), ("app/main.py", calls)]);
        let heads = [project.branch("topic", "main", files)];
        let main = calls.replace("first", "begin");
        project.commit("Rename", &[("app/rules.py", NEW), ("app/main.py", &main)]);
        let mut cache = BranchCache::default();
        let found = project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{files:?}");
    }
}

#[test]
fn a_branch_is_not_interrupted_for_an_overhaul() {
    let project = Project::with(&[("app/rules.py", OLD)]);
    let heads = [project.branch("topic", "main", &[("b.py", "load_rules(2)\n")])];
    let names = Vec::from_iter((0..100).map(|n| format!("new/{n}.py")));
    let added = names.iter().map(|it| (it.as_str(), "new\n"));
    project.commit("Rewrite", &Vec::from_iter(added.chain([("app/rules.py", NEW)])));
    let mut cache = BranchCache::default();
    let found = project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(notifies)), [false]);
}

#[test]
fn a_release_line_may_go_on_using_what_is_gone() {
    let project = Project::with(&[("app/rules.py", OLD)]);
    let heads = ["4.2", "topic", "up/master"]
        .map(|it| project.branch(it, "main", &[("b.py", "load_rules(2)\n")]));
    project.commit("Rename", &[("app/rules.py", NEW)]);
    let mut cache = BranchCache::default();
    let found = project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(notifies)), [false, true, false]);
}

#[test]
fn a_name_interrupts_only_where_it_is_used_as_code_and_is_really_gone() {
    let recased = OLD.replace("load_rules", "Load_rules");
    let cases = [
        ("README.md", "TRACE load_rules done\n", NEW, 0),
        ("README.md", "Try Other.load_rules, a plug-in.\n", NEW, 0),
        ("README.md", "See `load_rules`.\n", NEW, 1),
        ("a.rst", ".. versionadded:: 1.0\n\n    Call `load_rules`.\n", NEW, 0),
        ("a.rst", ".. note::\n\n    Call `load_rules`.\n", NEW, 1),
        ("README.md", "See [`load_rules`](https://other.example/api).\n", NEW, 0),
        ("README.md", "See [`load_rules`](#api).\n", NEW, 1),
        ("README.md", "See `load_rules`.\n", &recased, 0),
        ("scripts/a.py", "forget(\"load_rules\")\n", NEW, 0),
        ("scripts/a.py", "apply(load_rules)\n", NEW, 1),
        ("scripts/a.py", "def run():\n    load_rules = other\n    apply(load_rules)\n", NEW, 0),
        ("scripts/a.py", "def run(load_rules: list):\n    apply(load_rules)\n", NEW, 0),
        ("README.md", "See `load_rules`.\n", "\n", 0),
        ("scripts/a.py", "rules: load_rules = make()\n", NEW, 1),
        ("scripts/a.py", "context.load_rules()\n", NEW, 1),
        ("scripts/a.py", "context.load_rules()\n", "\n", 0),
        ("scripts/a.py", "from other import load_rules\nload_rules()\n", NEW, 0),
        ("scripts/a.py", "from app import load_rules\nload_rules()\n", NEW, 2),
    ];
    for (path, text, after, expected) in cases {
        let found = cited(&[("app/rules.py", OLD), (path, text)], &[("app/rules.py", after)]);
        assert_eq!(found.len(), expected, "{text}");
    }
}

#[test]
fn a_file_that_is_built_from_now_on_is_not_missed() {
    let before = |line| [("site/made/a.txt", "a\n"), ("build.sh", line)];
    let (gone, reads) = (("site/made/a.txt", DELETED), before("cat site/made/a.txt\n"));
    assert_eq!(cited(&reads, &[gone]), ["build.sh:1"]);
    assert_eq!(cited(&reads, &[gone, ("site/.gitignore", "made\n")]), NONE);
    assert_eq!(cited(&before("gen --output-file=site/made/a.txt\n"), &[gone]), NONE);
}

#[test]
fn an_import_counts_only_if_it_means_that_module() {
    let cases = [
        ("setup.py", "examples/a.py", "from setuptools import setup\n", 0),
        ("setup.py", "examples/a.py", "from setup import x\n", 1),
        ("examples/big/yourapp/views.py", "docs/a.md", "import yourapp.views\n", 0),
        ("examples/big/yourapp/views.py", "examples/big/a.md", "import yourapp.views\n", 1),
    ];
    for (gone, path, text, expected) in cases {
        let found = cited(&[(gone, "x = 1\n"), (path, text)], &[(gone, DELETED)]);
        assert_eq!(found.len(), expected, "{path}: {text}");
    }
}

#[test]
fn a_link_to_what_a_build_makes_does_not_interrupt() {
    let cases = [
        ("docs/api/index.html", "[API](api/)\n", 0),
        ("docs/api/intro.md", "[API](api/)\n", 1),
        ("docs/api/intro.md", "[API](api/runner.html)\n", 0),
        ("docs/api/runner.html", "[API](api/runner.html)\n", 1),
    ];
    for (gone, text, expected) in cases {
        let found = cited(&[(gone, "x\n"), ("docs/index.md", text)], &[(gone, DELETED)]);
        assert_eq!(found.len(), expected, "{gone}: {text}");
    }
}

#[test]
fn a_web_link_counts_if_a_manifest_names_that_repository() {
    let link = ("README.md", "[Guide](https://git.example/ann/pad/blob/main/guide.md)\n");
    for (owner, expected) in [("ann", 1), ("bob", 0)] {
        let manifest = format!("s.homepage = 'https://git.example/{owner}/pad'\n");
        let before = [link, ("guide.md", "x\n"), ("pad.gemspec", &manifest)];
        assert_eq!(cited(&before, &[("guide.md", DELETED)]).len(), expected);
    }
}

#[test]
fn a_command_in_a_manual_may_be_about_the_readers_project() {
    let cases = [
        ("docs/packaging.md", "setup.py", 0),
        ("CONTRIBUTING.md", "setup.py", 1),
        ("docs/packaging.md", "make_wheel.py", 1),
        ("docs/announce/a.md", "make_wheel.py", 0),
    ];
    for (path, gone, expected) in cases {
        let before = [(gone, "x = 1\n"), (path, &*format!("Run `python {gone}`.\n"))];
        assert_eq!(cited(&before, &[(gone, DELETED)]).len(), expected, "{path}: {gone}");
    }
}

#[test]
fn a_name_that_was_there_before_is_not_the_new_name_of_what_it_displaces() {
    let filler = "pass\n".repeat(10);
    let before = format!("{OLD}{filler}{NEW}");
    let project =
        Project::with(&[("app/rules.py", &before), ("README.md", "Call `load_rules()`.\n")]);
    project.commit("Drop one", &[("app/rules.py", &format!("{NEW}{filler}"))]);
    assert!(broken(&project)[0].message.contains("removed `load_rules`, which"));
}

#[test]
fn a_use_that_has_moved_to_another_file_is_followed_until_it_is_mended() {
    let (old, new) = (("scripts/a.py", "load_rules()\n"), ("scripts/b.py", "load_rules()\n"));
    let project = Project::with(&[("app/rules.py", OLD), old]);
    project.commit("Rename", &[("app/rules.py", NEW)]);
    let seen = broken(&project).remove(0);
    project.commit("Move", &[(old.0, DELETED), new]);
    assert!(project.goes_on_holding(&seen));
    project.commit("Mend", &[(new.0, "read_rules()\n")]);
    assert!(!project.goes_on_holding(&seen));
}

#[test]
fn a_commit_ends_an_insight_by_mending_a_use_or_by_bringing_the_thing_back_anywhere() {
    let cases = [
        ("app/rules.py", ("other.py", "x = 1\n"), true),
        ("app/rules.py", ("README.md", "Nothing.\n"), false),
        ("app/rules.py", ("app/other.py", OLD), false),
        ("etc/a.png", ("etc/b.png", "\0b"), true),
        ("etc/a.png", ("etc/a.png", "\0a"), false),
        ("etc/a.png", (".gitignore", "*.png\n"), false),
    ];
    for (gone, next, expected) in cases {
        let readme = ("README.md", "Call `load_rules()`.\n\n![It](etc/a.png)\n");
        let project = Project::with(&[("app/rules.py", OLD), ("etc/a.png", "\0a"), readme]);
        project.commit("Remove", &[(gone, DELETED)]);
        let seen = broken(&project).remove(0);
        project.commit("Go on", &[next]);
        assert_eq!(
            [project.goes_on_holding(&seen), project.holds(&seen)],
            [expected; 2],
            "{next:?}"
        );
    }
}

#[test]
fn a_use_that_the_default_branch_has_as_well_is_told_only_once() {
    let (project, used) =
        (Project::with(&[("app/rules.py", OLD)]), ("scripts/a.py", "load_rules()\n"));
    let heads = [project.branch("topic", "main", &[used])];
    project.commit("Take it over", &[used]);
    project.commit("Rename", &[("app/rules.py", NEW)]);
    let mut cache = BranchCache::default();
    assert_eq!(project.open(&heads, NOW, &mut cache).broken_assumption(&mut cache).unwrap(), []);
    assert_eq!(notified_lines(&broken(&project)), ["scripts/a.py:1"]);
}

#[test]
fn a_rebase_does_not_end_the_warning_of_a_branch_but_mending_the_use_does() {
    let project = Project::with(&[("app/rules.py", OLD)]);
    let mut cache = BranchCache::default();
    let mut run =
        |branch| project.open(&[branch], NOW, &mut cache).broken_assumption(&mut cache).unwrap();
    let work = |text| project.branch("uses", "main", &[("app/new.py", text)]);
    let before = work("rules = load_rules(2)\n");
    project.commit("Rename", &[("app/rules.py", NEW)]);
    let (warned, rebased) = (run(before), run(work("rules = load_rules(2)\n")));
    assert_eq!(notified_lines(&rebased), ["app/new.py:1"]);
    assert_eq!(rebased[0].key, warned[0].key);
    assert_eq!(run(work("rules = read_rules(2)\n")), []);
}

#[test]
fn a_return_to_an_earlier_version_breaks_an_invariant_only_if_the_companion_has_moved_on() {
    let globs = |glob: &str| Globs::new(vec![glob.into()]).unwrap();
    let (paths, changes_with) = (globs("schema.sql"), globs("model.py"));
    let invariants = [Invariant { paths, rule: "They mirror each other".into(), changes_with }];
    for (model, expected) in [("1\n", 0), ("2\n", 1)] {
        let project = Project::with(&[("schema.sql", "1\n"), ("model.py", "1\n")]);
        project.commit("Add a column", &[("schema.sql", "2\n"), ("model.py", model)]);
        let project = project.watched_from_here();
        project.commit("Undo", &[("schema.sql", "1\n")]);
        assert_eq!(project.commits().broken_assumption(&invariants).unwrap().len(), expected);
    }
}
