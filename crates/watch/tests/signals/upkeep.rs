//! `broken-assumption` in a project with a past, where much is no longer run or read.

use crate::project::{DELETED, Files, Project, notifies};

const CODE: &str = "def load_rules(path):\n    return path\n";
const GONE: &str = "shop/rules.py";
const MOVED: Files<'_> = &[(GONE, DELETED), ("shop/law.py", CODE)];
const REPLACED: Files<'_> = &[(GONE, DELETED), ("shop/other.py", "x = 1\n")];
const DROPPED: Files<'_> = &[(GONE, DELETED)];
const IMPORT: &str = "from shop.rules import load_rules\n";
const WORKFLOW: &str = ".github/workflows/a.yml";

/// Whether it interrupts. It has to be found either way.
fn interrupts(project: &Project, subject: &str, change: Files<'_>) -> bool {
    project.commit(subject, change);
    let found = project.commits().broken_assumption(&[]).unwrap();
    assert_ne!(found, []);
    found.iter().any(notifies)
}

fn with_user(user: (&str, &str)) -> Project {
    Project::established(0, &[(GONE, CODE), ("shop/__init__.py", "\n"), user])
}

#[test]
fn only_an_import_or_a_command_interrupts() {
    let by_hand = "on: workflow_dispatch\njobs:\n  - run: python shop/rules.py\n";
    let cases = [
        ("docs/a.md", "```python\nfrom shop.rules import load_rules\n```\n", true),
        ("docs/a.md", "```sh\npython -m shop.rules\n```\n", true),
        ("docs/a.md", "```sh\ntorchrun \\\n  --nodes 2 shop/rules.py\n```\n", true),
        ("docs/a.md", "```\n(gdb) b shop/rules.py\n```\n", false),
        ("docs/a.rst", ".. automodule:: shop.rules\n", false),
        ("docs/index.md", "Now go and [edit it](../shop/rules.py).\n", false),
        ("OLD.md", "```sh\npython shop/rules.py\n```\n", false),
        ("old_tests/Makefile", "python shop/rules.py\n", false),
        ("docs/index.md", "See [it](../shop/rules.py).\n", false),
        ("shop/a/b/README.md", "Run `python shop/rules.py`.\n", false),
        ("examples/a/b/README.md", "Run `python shop/rules.py`.\n", true),
        ("README.md", "Open `shop/rules.py` and set the key.\n", true),
        ("README.md", "The parser is in `shop/rules.py`.\n", false),
        ("README.md", "Use [the parser](shop/rules.py).\n", false),
        ("examples/a.py", IMPORT, true),
        ("run.sh", "python shop/rules.py\n", false),
        ("examples/run.sh", "python shop/rules.py\n", true),
        ("Makefile", "all:\n\tpython shop/rules.py\n", true),
        ("make_dist/Makefile", "all:\n\tpython shop/rules.py\n", true),
        ("manifest.yml", "command: python shop/rules.py\n", true),
        ("MANIFEST.in", "include shop/rules.py\n", false),
        (".github/labeler.yml", "rules:\n  - shop/rules.py\n", false),
        (WORKFLOW, by_hand, false),
        (WORKFLOW, &by_hand.replace("workflow_dispatch", "[push, workflow_dispatch]"), true),
    ];
    for (path, text, expected) in cases {
        assert_eq!(interrupts(&with_user((path, text)), "Move", MOVED), expected, "{path}: {text}");
    }
}

#[test]
fn a_commit_that_only_takes_away_interrupts_for_a_workflow_or_the_front_page() {
    let cases = [
        ("docs/a.md", IMPORT, [true, false]),
        ("examples/a.py", IMPORT, [true, false]),
        ("Makefile", "all:\n\tpython shop/rules.py\n", [false, false]),
        ("README.md", IMPORT, [true, true]),
        (WORKFLOW, "run: python shop/rules.py\n", [true, true]),
    ];
    for (path, text, expected) in cases {
        let told = [REPLACED, DROPPED].map(|it| interrupts(&with_user((path, text)), "Tidy", it));
        assert_eq!(told, expected, "{path}");
    }
}

#[test]
fn a_file_that_has_long_rested_interrupts_only_as_a_manual_of_what_was_moved() {
    for (path, days, expected) in
        [("examples/a.py", 60, true), ("examples/a.py", 61, false), ("docs/a.md", 61, true)]
    {
        let project = Project::established(days, &[(GONE, CODE), (path, IMPORT)]);
        assert_eq!(interrupts(&project, "Move", MOVED), expected, "{path} {days}");
    }
    let project = Project::established(61, &[(GONE, CODE), ("docs/a.md", IMPORT)]);
    assert!(!interrupts(&project, "Rewrite", REPLACED));
}

#[test]
fn whoever_declares_a_breaking_change_is_not_told_of_the_manual() {
    for (subject, path, expected) in [
        ("feat!: move", "docs/a.md", false),
        ("Move\n\nBREAKING CHANGE: it moved", "docs/a.md", false),
        ("feat!: move", "examples/a.py", true),
    ] {
        assert_eq!(interrupts(&with_user((path, IMPORT)), subject, MOVED), expected, "{subject}");
    }
}

#[test]
fn what_was_broken_before_does_not_interrupt() {
    let never_there = IMPORT.replace("load_rules", "save_rules");
    assert!(!interrupts(&with_user(("docs/a.md", &never_there)), "Move", MOVED));
    let everything = IMPORT.replace("load_rules", "*  # noqa");
    assert!(interrupts(&with_user(("docs/a.md", &everything)), "Move", MOVED));
    for (step, expected) in [("uses: actions/checkout@v4", false), ("run: ls actions/a", true)] {
        let project = Project::with(&[("actions/a/b.py", "x\n"), (WORKFLOW, step)]);
        assert_eq!(interrupts(&project, "Tidy", &[("actions/a/b.py", DELETED)]), expected);
    }
}

#[test]
fn a_renamed_name_interrupts_a_script_if_the_new_one_is_plainly_its_heir() {
    for (new, expected) in [("read_rules", true), ("loadAllRules", true), ("parse_it", false)] {
        let project = with_user(("examples/a.py", "shop.load_rules(1)\n"));
        let renamed = CODE.replace("load_rules", new);
        assert_eq!(interrupts(&project, "Rename", &[(GONE, &renamed)]), expected, "{new}");
    }
}

#[test]
fn a_large_commit_is_taken_for_a_step_of_a_reorganisation() {
    let names = Vec::from_iter((0..30).map(|n| format!("new/{n}.txt")));
    for (others, expected) in [(29, true), (30, false)] {
        let added = names[..others].iter().map(|it| (it.as_str(), "new\n"));
        let change = Vec::from_iter(added.chain(MOVED.iter().copied()));
        assert_eq!(interrupts(&with_user(("README.md", IMPORT)), "Move", &change), expected);
    }
}

#[test]
fn a_renamed_flag_interrupts_a_script_that_passes_it() {
    for (line, expected) in [("shop --dry-run\n", true), ("echo shop --dry-run\n", false)] {
        let flag = "add_argument('--dry-run')\n";
        let project = Project::established(0, &[("shop/cli.py", flag), ("Justfile", line)]);
        let renamed = flag.replace("dry", "test");
        assert_eq!(interrupts(&project, "Rename", &[("shop/cli.py", &renamed)]), expected);
    }
}

#[test]
fn a_use_that_did_not_matter_does_not_keep_a_warning_standing() {
    let step = (WORKFLOW, "run: python shop/rules.py\n");
    let project = Project::established(61, &[(GONE, CODE), ("examples/a.py", IMPORT), step]);
    project.commit("Move", MOVED);
    let found = project.commits().broken_assumption(&[]).unwrap();
    let warning = found.iter().find(|it| notifies(it)).unwrap();
    assert!(project.holds(warning));
    project.commit("Follow", &[(WORKFLOW, "run: python shop/law.py\n")]);
    assert!(!project.holds(warning));
}

#[test]
fn a_past_that_the_clone_lacks_tells_nothing_against_a_script() {
    let project = Project::established(61, &[("a.txt", "1\n")]);
    project.commit("Write", &[(GONE, CODE), ("examples/a.py", IMPORT)]);
    project.commit("Go on", &[("a.txt", "2\n")]);
    let project = project.watched_from_here();
    project.lose("main~2^{tree}");
    assert!(interrupts(&project, "Move", MOVED));
}

#[test]
fn a_clone_without_the_past_is_still_of_an_established_project_and_fetches_none_of_it() {
    for option in ["--depth=1", "--filter=tree:0"] {
        for (user, expected) in [
            (("examples/a.py", IMPORT), true),
            (("docs/index.md", "See [it](../shop/rules.py).\n"), false),
        ] {
            let origin = Project::established(61, &[(GONE, CODE), user]);
            origin.commit("Go on", &[("a.txt", "1\n")]);
            let clone = origin.cloned(option);
            let objects = || clone.git(&["count-objects", "-v"]);
            clone.commit("Move (#1)", MOVED);
            let before = objects();
            let found = clone.commits().broken_assumption(&[]).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{option} {user:?}");
            assert_eq!(objects(), before, "{option}");
        }
    }
}

#[test]
fn before_a_release_a_direct_push_does_not_interrupt_for_documents() {
    for (tag, subject, path, expected) in [
        (None, "Move", "README.md", false),
        (Some("v2.0.0a1"), "Move", "README.md", false),
        (Some("v2.0.0"), "Move", "README.md", true),
        (None, "Move (#7)", "README.md", true),
        (None, "Move", "examples/a.py", true),
    ] {
        let project = with_user((path, IMPORT));
        project.git(&["tag", "--delete", "v1.0"]);
        if let Some(tag) = tag {
            project.git(&["tag", tag]);
        }
        assert_eq!(interrupts(&project, subject, MOVED), expected, "{tag:?} {subject} {path}");
    }
}

#[test]
fn a_workflows_filter_and_a_list_of_options_are_not_carried_out() {
    for (text, expected) in [
        ("jobs:\n  changes:\n    steps:\n      - run: python shop/rules.py\n", true),
        ("on:\n  push:\n    paths:\n    - shop/rules.py\n", false),
        ("with:\n  filters: |\n    shop:\n\n      - a.py\n      - shop/rules.py\n", false),
        (
            "on:\n  push:\n    paths: [a]\njobs:\n  matrix:\n    file:\n      - shop/rules.py\n",
            true,
        ),
    ] {
        assert_eq!(interrupts(&with_user((WORKFLOW, text)), "Move", MOVED), expected, "{text}");
    }
    for (block, expected) in [
        ("shop --dry-run", true),
        ("shop \\\n  --dry-run", true),
        ("usage: shop [--dry-run]", false),
        ("options:\n  --dry-run  changes nothing", false),
    ] {
        let (flag, page) = ("add_argument('--dry-run')\n", format!("```\n{block}\n```\n"));
        let project = Project::established(0, &[("shop/cli.py", flag), ("README.md", &page)]);
        assert_eq!(interrupts(&project, "Tidy", &[("shop/cli.py", "\n")]), expected, "{block}");
    }
}

#[test]
fn a_script_interrupts_if_another_file_names_it() {
    for (page, expected) in [("Run scripts/train.sh.\n", true), ("Train it.\n", false)] {
        let script = ("scripts/train.sh", "# train.sh\npython shop/rules.py\n");
        let project = Project::established(0, &[(GONE, CODE), script, ("README.md", page)]);
        assert_eq!(interrupts(&project, "Move", MOVED), expected, "{page}");
    }
}

#[test]
fn a_workflow_that_checks_out_a_release_does_not_need_what_the_default_branch_has() {
    for (with, expected) in [
        ("ref: v2.0", false),
        ("ref: develop", true),
        ("ref: v2.0\nother:\nsteps:", true),
        ("ref: 'main' # the latest", true),
        ("ref: ${{ github.sha }}", true),
        ("ref: v2.0\n    path: older", true),
        ("fetch-depth: 0\n- uses: other\n  with:\n    ref: v2.0", true),
    ] {
        let steps = format!(
            "steps:\n- uses: actions/checkout@v4\n  with:\n    {with}\n- run: python {GONE}\n"
        );
        assert_eq!(interrupts(&with_user((WORKFLOW, &steps)), "Move", MOVED), expected, "{with}");
    }
}

#[test]
fn a_workflow_may_write_a_report_that_was_committed_by_mistake() {
    for (file, expected) in [("test-report.json", false), ("test-cases.json", true)] {
        let project =
            Project::established(0, &[(file, "{}\n"), (WORKFLOW, &format!("run: cat {file}\n"))]);
        assert_eq!(interrupts(&project, "Tidy", &[(file, DELETED)]), expected, "{file}");
    }
}

#[test]
fn a_clone_that_was_not_given_the_tags_is_not_taken_for_one_before_a_release() {
    let origin = with_user(("README.md", IMPORT));
    let shallow = origin.cloned("--depth=1");
    assert!(interrupts(&shallow, "Move", MOVED));
    origin.git(&["tag", "--delete", "v1.0"]);
    assert!(!interrupts(&origin, "Move", MOVED));
    origin.git(&["config", "core.bare", "true"]);
    assert!(origin.commits().broken_assumption(&[]).unwrap().iter().any(notifies));
}

#[test]
fn a_clone_that_is_cut_short_does_not_tell_that_a_file_has_rested() {
    let origin = Project::established(0, &[(GONE, CODE), ("examples/a.py", IMPORT)]);
    origin.pass(120);
    assert!(interrupts(&origin.cloned("--depth=110"), "Move", MOVED));
}

#[test]
fn a_path_that_a_link_keeps_working_is_not_gone() {
    let project = with_user(("README.md", "```sh\npython shop/rules.py\n```\n"));
    project.git(&["mv", "shop", "store"]);
    std::os::unix::fs::symlink("store", project.path().join("shop")).unwrap();
    project.commit("Move", &[]);
    assert!(!project.commits().broken_assumption(&[]).unwrap().iter().any(notifies));
}

#[test]
fn a_file_of_another_kind_and_name_is_not_called_the_successor() {
    let project = with_user(("README.md", IMPORT));
    project.commit("Move", &[(GONE, DELETED), ("conf/model.yaml", CODE)]);
    let found = project.commits().broken_assumption(&[]).unwrap();
    assert!(found[0].message.contains("removed `shop/rules.py`"), "{found:?}");
}

#[test]
fn a_file_of_the_same_kind_is_the_successor_under_any_name() {
    let files =
        [("README.md", "Edit `conf/config.yml` first.\n"), ("conf/config.yml", "port: 80\n")];
    let project = Project::with(&files);
    project.commit("Move", &[("conf/config.yml", DELETED), ("conf/settings.yaml", "port: 80\n")]);
    let found = project.commits().broken_assumption(&[]).unwrap();
    assert!(found[0].message.contains("with `conf/settings.yaml`"), "{found:?}");
}
