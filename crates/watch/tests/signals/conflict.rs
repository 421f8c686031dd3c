use driveby_core::insight::{Observation, Urgency};
use driveby_core::{PullNumber, Timestamp};
use driveby_watch::signals::{BranchCache, OpenBranch};

use crate::project::{DELETED, NOW, Project, notified_lines, notifies};

/// Twenty lines, of which one reads `text`.
fn page(line: usize, text: &str) -> String {
    (1..=20).map(|n| if n == line { format!("{text}\n") } else { format!("line {n}\n") }).collect()
}

fn project() -> Project {
    Project::with(&[("src/a.py", &page(0, "")), ("CHANGELOG.md", "# Changes\n")])
}

fn editing(project: &Project, name: &str, line: usize) -> OpenBranch {
    project.branch(name, "main", &[("src/a.py", &page(line, name))])
}

fn conflicts(project: &Project, heads: &[OpenBranch]) -> Vec<Observation> {
    let mut cache = BranchCache::default();
    project.open(heads, NOW, &mut cache).conflict(&mut cache).unwrap()
}

fn messages(project: &Project, heads: &[OpenBranch]) -> Vec<String> {
    conflicts(project, heads).into_iter().map(|it| it.message).collect()
}

#[test]
fn branches_conflict_on_the_same_lines_but_not_merely_in_the_same_file() {
    let project = project();
    let mut heads =
        [("one", 5), ("two", 5), ("far", 15)].map(|(name, at)| editing(&project, name, at));
    heads[1].pull = Some(PullNumber(7));
    let found = conflicts(&project, &heads);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].message, "one and two (#7) will conflict in src/a.py");
    assert_eq!(notified_lines(&found), ["src/a.py:5", "src/a.py:5"]);

    let same = project.branch("same", "main", &[("src/a.py", &page(5, "one"))]);
    assert_eq!(conflicts(&project, &[heads[0].clone(), same]), []);
}

#[test]
fn deletions_renames_and_a_file_in_a_directorys_way_conflict() {
    let project = project();
    let text = page(0, "");
    let branch = |name, files: &[(&str, &str)]| project.branch(name, "main", files);
    let edit = editing(&project, "edit", 5);
    let moved = branch("move", &[("src/a.py", DELETED), ("lib/a.py", &text)]);
    let cases = [
        (&edit, branch("x", &[("src/a.py", DELETED)]), Some("src/a.py")),
        (&edit, moved.clone(), None),
        (&edit, branch("x", &[("src/a.py", DELETED), ("b.py", &page(5, "x"))]), Some("b.py")),
        (&moved, branch("x", &[("src/new.py", "new\n")]), Some("lib/new.py")),
        (&branch("dir", &[("notes/a", "a\n")]), branch("x", &[("notes", "b\n")]), Some("notes")),
    ];
    for (one, other, file) in cases {
        let expected = file.map(|file| format!("{} and x will conflict in {file}", one.name));
        assert_eq!(messages(&project, &[one.clone(), other]), Vec::from_iter(expected));
    }
}

#[test]
fn a_file_is_followed_through_a_rename_on_the_default_branch() {
    let project = project();
    let early = editing(&project, "early", 5);
    project.commit("Move", &[("src/a.py", DELETED), ("src/b.py", &page(0, ""))]);
    let late = project.branch("late", "main", &[("src/b.py", &page(5, "late"))]);
    assert_eq!(messages(&project, &[early, late]), ["early and late will conflict in src/b.py"]);
}

#[test]
fn twins_stacks_and_merged_or_stale_branches_are_no_news() {
    let project = project();
    let (one, two) = (editing(&project, "one", 5), editing(&project, "two", 5));
    let twin = OpenBranch { name: "one".into(), ..two.clone() };
    assert_eq!(conflicts(&project, &[one.clone(), twin]), []);

    let above = project.branch("above", "one", &[("src/a.py", &page(5, "above"))]);
    let further = project.branch("one", "one", &[("src/a.py", &page(5, "further"))]);
    assert_eq!(conflicts(&project, &[further, above.clone()]), []);
    let all = [one, two, above];
    assert_eq!(messages(&project, &all), ["one and two will conflict in src/a.py"]);

    let mut cache = BranchCache::default();
    let later = Timestamp(NOW.0 + 31 * 24 * 3600);
    assert_eq!(project.open(&all, later, &mut cache).conflict(&mut cache).unwrap(), []);

    project.commit("Squash two", &[("src/a.py", &page(5, "two"))]);
    assert!(conflicts(&project, &all).iter().all(|it| it.key == "one" || it.key == "above"));
}

#[test]
fn a_conflict_with_the_default_branch_is_not_blamed_on_another_branch() {
    let project = project();
    let behind = editing(&project, "behind", 5);
    project.commit("Change", &[("src/a.py", &page(5, "main"))]);
    let text = page(5, "main").replace("line 15", "fresh");
    let fresh = project.branch("fresh", "main", &[("src/a.py", &text)]);
    let found = conflicts(&project, &[behind, fresh]);
    let told: Vec<_> = found.iter().map(|it| (it.message.as_str(), notifies(it))).collect();
    assert_eq!(told, [("behind conflicts with the default branch in src/a.py", false)]);
}

#[test]
fn additions_outside_the_code_a_bots_branch_and_a_release_line_do_not_interrupt() {
    let project = Project::with(&[("src/a.py", "a\n"), ("tests/test_a.py", "a\n")]);
    let interrupts =
        |heads: [OpenBranch; 2]| Vec::from_iter(conflicts(&project, &heads).iter().map(notifies));
    let writing = |name: &str, path, kept| {
        project.branch(name, "main", &[(path, &format!("{kept}{name}\n"))])
    };
    let cases = [
        ("tests/test_a.py", "a\n", false),
        ("tests/test_a.py", "", true),
        ("src/a.py", "a\n", true),
    ];
    for (path, kept, expected) in cases {
        assert_eq!(interrupts(["one", "two"].map(|it| writing(it, path, kept))), [expected]);
    }
    assert_eq!(interrupts(["one", "2.1.x"].map(|it| writing(it, "src/a.py", ""))), [false]);

    assert_eq!(interrupts(["one", "v5.0"].map(|it| writing(it, "src/a.py", ""))), [false]);

    let [one, bump] = ["one", "bump"].map(|it| writing(it, "src/a.py", ""));
    assert_eq!(interrupts([one, project.written_by("up[bot]@example.com", bump)]), [false]);
}

#[test]
fn what_is_settled_in_a_minute_does_not_interrupt() {
    // `@` stands for the branch's name.
    let cases = [
        ("a.py", "x = 1\n", ["x = @\n"; 2], true),
        ("guide.md", "x = 1\n", ["x = @\n"; 2], false),
        ("__version__.py", "x = 1\n", ["x = @\n"; 2], false),
        ("package.json", "x = 1\n", ["x = @\n"; 2], false),
        (".github/workflows/ci.yml", "x = 1\n", ["x = @\n"; 2], false),
        ("a.py", "import x\n", ["import @\n"; 2], false),
        ("a.py", "# x\n", ["# @\n"; 2], false),
        ("a.py", "x = 1\ny = 1\n", ["x = @\ny = 1\n", "x = 1\ny = @\n"], false),
        ("a.py", "x = 1\n", ["x = 1\ndef @():\n    pass\n"; 2], false),
        ("a.py", "x = 1\n", ["x = 1\nif @():\n    stop()\n"; 2], true),
    ];
    for (path, base, [ours, theirs], expected) in cases {
        let project = Project::with(&[(path, base)]);
        let heads = [("one", ours), ("two", theirs)]
            .map(|(name, text)| project.branch(name, "main", &[(path, &text.replace('@', name))]));
        let found = conflicts(&project, &heads);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{path}: {ours}");
    }
}

#[test]
fn a_part_of_larger_work_interrupts_only_if_two_people_have_much_to_reconcile() {
    let cases = [
        ("a.py", 5, 1, "b@example.com", true),
        ("a.py", 4, 1, "b@example.com", false),
        ("a.py", 5, 40, "b@example.com", false),
        ("a.py", 10, 1, "a@example.com", false),
        ("guide.md", 20, 1, "b@example.com", false),
        ("tests/test_a.py", 20, 1, "b@example.com", false),
        ("app/tools/a.py", 5, 1, "b@example.com", true),
    ];
    for (path, lines, other_files, author, expected) in cases {
        let project = Project::with(&[(path, &"old()\n".repeat(lines))]);
        let [one, two] = ["one", "two"].map(|name| {
            let text = format!("{name}()\n").repeat(lines);
            let others = Vec::from_iter((0..other_files).map(|n| format!("{name}{n}.py")));
            let files = others.iter().map(|it| (&**it, "more()\n")).chain([(path, &*text)]);
            project.branch(name, "main", &Vec::from_iter(files))
        });
        let found = conflicts(&project, &[one, project.written_by(author, two)]);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{path} {lines}");
    }
}

#[test]
fn a_branch_whose_contents_are_missing_does_not_hide_the_others() {
    let project = project();
    let heads = ["lost", "one", "two"].map(|name| editing(&project, name, 5));
    project.lose("lost:src/a.py");
    assert_eq!(messages(&project, &heads), ["one and two will conflict in src/a.py"]);
}

#[test]
fn a_changelog_conflict_does_not_interrupt_and_a_union_merge_is_none() {
    let project = project();
    let entry =
        |name| project.branch(name, "main", &[("CHANGELOG.md", &format!("# Changes\n{name}\n"))]);
    let heads = [entry("one"), entry("two")];
    assert_eq!(conflicts(&project, &heads).iter().map(notifies).collect::<Vec<_>>(), [false]);
    project.commit("Join entries", &[(".gitattributes", "CHANGELOG.md merge=union\n")]);
    assert_eq!(conflicts(&project, &heads), []);
}

#[test]
fn a_trial_runs_no_merge_driver_and_leaves_nothing_behind() {
    let project = project();
    project.commit("Use a driver", &[(".gitattributes", "*.py merge=own\n")]);
    let mark = project.path().join(".git/ran");
    project.git(&["config", "merge.own.driver", &format!("touch {}", mark.display())]);
    let heads = [editing(&project, "one", 5), editing(&project, "two", 5)];
    let objects = project.git(&["count-objects", "-v"]);
    assert_eq!(conflicts(&project, &heads).len(), 1);
    assert!(!mark.exists());
    assert_eq!(project.git(&["count-objects", "-v"]), objects);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_stored_cache_answers_for_unchanged_heads_and_notices_changed_ones() {
    let project = project();
    let mut heads = [editing(&project, "one", 5), editing(&project, "two", 5)];
    let mut stored = serde_json::to_string(&BranchCache::default()).unwrap();
    let mut run = |heads: &[OpenBranch]| {
        let mut cache = serde_json::from_str(&stored).unwrap();
        let found = project.open(heads, NOW, &mut cache).conflict(&mut cache).unwrap();
        stored = serde_json::to_string(&cache).unwrap();
        found
    };
    let first = run(&heads);
    // Without the file's contents, no merge could be tried.
    project.lose("two:src/a.py");
    assert_eq!((first.len(), run(&heads)), (1, first));

    heads[1] = editing(&project, "two", 15);
    assert_eq!(run(&heads), []);
    heads[1] = editing(&project, "two", 6);
    assert_eq!(run(&heads).len(), 1);
    project.git(&["merge", "one"]);
    assert_eq!(Vec::from_iter(run(&heads).into_iter().map(|it| it.key)), ["two"]);
}

#[test]
fn a_move_of_the_default_branch_is_tried_only_against_branches_in_its_way() {
    let project = project();
    let heads = [editing(&project, "one", 5), project.branch("two", "main", &[("b.py", "2\n")])];
    let mut cache = BranchCache::default();
    let mut keys = || {
        let found = project.open(&heads, NOW, &mut cache).conflict(&mut cache).unwrap();
        Vec::from_iter(found.into_iter().map(|it| it.key))
    };
    assert!(keys().is_empty());
    project.commit("Change", &[("src/a.py", &page(5, "main"))]);
    assert_eq!(keys(), ["one"]);
    // Without the file's contents, that merge could not be tried again.
    project.lose("one:src/a.py");
    project.commit("Add", &[("b.py", "main\n")]);
    assert_eq!(keys(), ["one", "two"]);
    project.git(&["reset", "--hard", "main~2"]);
    assert!(keys().is_empty());
}

#[test]
fn a_conflict_with_the_default_branch_ends_when_that_part_is_merged() {
    let project = project();
    let part = editing(&project, "part", 5);
    let heads = [project.branch("whole", &part.name, &[("b.py", "2\n")])];
    project.commit("Change", &[("src/a.py", &page(5, "main"))]);
    let mut cache = BranchCache::default();
    let mut count = || project.open(&heads, NOW, &mut cache).conflict(&mut cache).unwrap().len();
    assert_eq!(count(), 1);
    project.git(&["merge", "-X", "theirs", "part"]);
    assert_eq!(count(), 0);
}

#[test]
fn a_branch_that_only_tidies_gives_way() {
    for (subject, expected) in [("Fix what the linter says", false), ("Fix the total", true)] {
        let project = project();
        let one = editing(&project, "one", 5);
        project.git(&["switch", "-c", "two"]);
        let head = project.commit(subject, &[("src/a.py", &page(5, "two"))]);
        project.git(&["switch", "main"]);
        let found =
            conflicts(&project, &[one, OpenBranch { name: "two".into(), head, pull: None }]);
        assert_eq!(Vec::from_iter(found.iter().map(notifies)), [expected], "{subject}");
    }
}

#[test]
fn one_line_of_a_test_makes_no_rivals_of_branches_that_do_more() {
    for (path, expected) in [("tests/test_a.py", false), ("a.py", true)] {
        let project = Project::with(&[(path, "x = 1\n")]);
        let heads = ["one", "two"].map(|name| {
            let (text, other) = (format!("x = {name}\n"), format!("tests/test_{name}.py"));
            project.branch(name, "main", &[(path, &text), (&other, "more()\n")])
        });
        assert_eq!(Vec::from_iter(conflicts(&project, &heads).iter().map(notifies)), [expected]);
    }
}

#[test]
fn growing_evidence_cannot_raise_a_conflict_with_a_release_line() {
    let project = project();
    for (name, expected) in [("2.1.x", Urgency::Someday), ("two", Urgency::Days)] {
        let heads = ["one", name].map(|it| editing(&project, it, 5));
        assert_eq!(conflicts(&project, &heads)[0].urgency, expected);
    }
}
