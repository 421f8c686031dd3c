//! `conflict` where many people work: who is a rival, and how often a crowd interrupts.

use driveby_core::PullNumber;
use driveby_core::insight::Observation;
use driveby_watch::signals::{BranchCache, OpenBranch};

use crate::project::{Files, NOW, Project, notifies};

fn project() -> Project {
    Project::with(&[("a.py", "x = 0\n"), ("b.py", "y = 0\n")])
}

/// Enough for `a.py` to be a large job.
fn much(word: &str) -> String {
    format!("x = {word}\n").repeat(40)
}

/// By an author of the same name.
fn rival(project: &Project, name: &str, path: &str) -> OpenBranch {
    let branch = project.branch(name, "main", &[(path, &format!("x = {name}\n"))]);
    project.written_by(&format!("{name}@example.com"), branch)
}

fn conflicts(project: &Project, heads: &[OpenBranch], cache: &mut BranchCache) -> Vec<Observation> {
    project.open(heads, NOW, cache).conflict(cache).unwrap()
}

fn notified(project: &Project, heads: &[OpenBranch], cache: &mut BranchCache) -> Vec<Observation> {
    conflicts(project, heads, cache).into_iter().filter(notifies).collect()
}

/// It changes `a.py`, and a file of its own.
fn larger_work(project: &Project, name: &str, subject: &str) -> OpenBranch {
    project.git(&["switch", "-c", name]);
    let text = format!("x = {name}\n");
    let head = project.commit(subject, &[("a.py", &text), (&format!("{name}.py"), &text)]);
    project.git(&["switch", "main"]);
    OpenBranch { name: name.into(), head, pull: None }
}

#[test]
fn each_author_in_a_crowd_is_warned_once_whoever_joins_or_leaves() {
    let (project, cache) = (project(), &mut BranchCache::default());
    let heads = ["one", "two", "added", "more"].map(|name| rival(&project, name, "a.py"));
    let mut told =
        |heads| Vec::from_iter(notified(&project, heads, cache).into_iter().map(|it| it.key));
    assert_eq!(told(&heads[..2]), ["one two"]);
    assert_eq!(told(&heads[..3]), ["added one", "one two"]);
    assert_eq!(told(&heads), ["added more", "added one", "one two"]);
    assert_eq!(told(&heads[1..]), ["added more"]);
    assert_eq!(conflicts(&project, &heads, cache).len(), 6);
}

#[test]
fn pull_requests_are_warned_of_each_other_before_a_local_branch() {
    let project = project();
    let heads = [("local", None), ("one", Some(1)), ("two", Some(2))].map(|(name, pull)| {
        OpenBranch { pull: pull.map(PullNumber), ..rival(&project, name, "a.py") }
    });
    let told = notified(&project, &heads, &mut BranchCache::default());
    assert_eq!(Vec::from_iter(told.iter().map(|it| &*it.key)), ["local one", "one two"]);
}

#[test]
fn two_crowds_are_told_apart() {
    let project = project();
    let heads = [("one", "a.py"), ("two", "a.py"), ("three", "b.py"), ("four", "b.py")]
        .map(|(name, path)| rival(&project, name, path));
    assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), 2);
}

#[test]
fn two_people_who_say_that_they_do_the_same_job_are_rivals() {
    let cases = [
        ("fix(cart): round the total to cents", true),
        ("Totals are rounded too early", true),
        ("fix(cart): show the total", false),
        ("Fix and update the tests", false),
    ];
    for (subject, expected) in cases {
        let project = project();
        let one = larger_work(&project, "one", "fix(cart): update the rounding of the total");
        let two = project.written_by("b@example.com", larger_work(&project, "two", subject));
        let seen = conflicts(&project, &[one, two], &mut BranchCache::default());
        assert_eq!(Vec::from_iter(seen.iter().map(notifies)), [expected], "{subject}");
    }
}

#[test]
fn a_later_try_by_the_same_author_replaces_the_first() {
    for (minutes_before, subject, expected) in [
        (5, "Round the total", true),
        (60, "Round the total", false),
        (60, "Add a tax", true),
        (1500, "Add a tax", false),
    ] {
        let project = project();
        let heads = [("one", subject, minutes_before), ("two", "Round totals up", 0)];
        let heads = heads.map(|(name, subject, minutes)| {
            let branch = project.branch(name, "main", &[("a.py", &format!("x = {name}\n"))]);
            project.rewritten(branch, minutes, &["-m", subject])
        });
        let seen = conflicts(&project, &heads, &mut BranchCache::default());
        assert_eq!(Vec::from_iter(seen.iter().map(notifies)), [expected], "{subject}");
    }
}

fn begun(minutes_ago: i64) -> String {
    format!("--date=@{}", NOW.0 - 60 * minutes_ago)
}

fn land(project: &Project, author: &str) {
    let author = format!("C <{author}@example.com>");
    project.git(&["commit", "--allow-empty", "-m", "Work", "--author", &author]);
}

#[test]
fn in_an_open_project_it_takes_the_same_job_and_no_takeover() {
    let project = project();
    let same_job = [("one", 60), ("two", 30)].map(|(name, minutes)| {
        let branch = project.branch(name, "main", &[("a.py", &much(name))]);
        let author = format!("B <{name}@example.com>");
        let with = ["-m", "Round the total to cents", "--author", &author, &begun(minutes)];
        project.rewritten(branch, 0, &with)
    });
    let same_lines =
        [("three", "b.py"), ("regular1", "b.py")].map(|(name, path)| rival(&project, name, path));
    let count = |heads: &[OpenBranch]| notified(&project, heads, &mut BranchCache::default()).len();
    let offered = |it: OpenBranch| OpenBranch { name: format!("pull/{}", it.name), ..it };
    let told = || [&same_job, &same_lines].map(|heads| count(&heads.clone().map(offered)));
    (1..30).for_each(|n| land(&project, &format!("regular{n}")));
    assert_eq!(told(), [1, 1]);
    land(&project, "regular30");
    assert_eq!(told(), [1, 0]);
    assert_eq!([count(&same_job), count(&same_lines)], [1, 1], "one's own branches");
    land(&project, "TWO");
    assert_eq!(told(), [1, 0]);
    land(&project, "two");
    assert_eq!(told(), [0, 0]);
}

#[test]
fn the_same_people_are_not_warned_again_for_another_branch() {
    let project = project();
    let again = project.written_by("two@example.com", rival(&project, "twice", "a.py"));
    let heads = [rival(&project, "one", "a.py"), rival(&project, "two", "a.py"), again];
    assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), 1);
}

/// One commit that says `message` and changes `files`, offered as a pull request. Each number was
/// begun after the one before, and all are still being worked on.
fn offer(
    project: &Project,
    number: u64,
    author: &str,
    message: &str,
    files: Files<'_>,
) -> OpenBranch {
    let branch = project.branch(&format!("work{number}"), "main", files);
    let begun = begun(40 - 10 * i64::try_from(number).unwrap());
    let branch = project.rewritten(branch, 0, &["-m", message, "--author", author, &begun]);
    OpenBranch { pull: Some(PullNumber(number)), ..branch }
}

#[test]
fn one_person_under_two_addresses_or_behind_an_agent_is_no_rival_of_themselves() {
    let credit = "\n\nCo-Authored-By: Shop Keeper <other@example.com>";
    let cases = [
        ("Night Porter <porter@example.com>", "", 1),
        ("shop-keeper <home@example.org>", "", 0),
        ("S <7+ShopKeeper@users.noreply.git.example>", "", 0),
        ("Night Porter <porter@example.com>", credit, 0),
        ("Agent <noreply@agent.example>", "", 0),
        ("Copilot <1+Copilot@users.noreply.git.example>", "", 0),
    ];
    for (author, trailer, expected) in cases {
        let project = project();
        let message = format!("Round the total{trailer}");
        let first = "Shop Keeper <keeper@example.com>";
        let heads = [
            offer(&project, 1, first, "Round the total", &[("a.py", "x = 1\n")]),
            offer(&project, 2, author, &message, &[("a.py", "x = 2\n")]),
        ];
        let told = notified(&project, &heads, &mut BranchCache::default());
        assert_eq!(told.len(), expected, "{author}{trailer}");
    }
}

#[test]
fn an_open_project_hears_only_of_real_work_that_is_done_twice() {
    let lines = |word: &str, count| format!("{word}()\n").repeat(count);
    // The author and subject of the second, the lines that both rewrite, and those that it adds apart from them.
    let cases = [
        ("visitor", "Round the total", 40, 0, 1),
        ("visitor", "Round the total", 39, 0, 0),
        ("visitor", "Round the total", 40, 240, 0),
        ("regular2", "Add a tax", 60, 0, 0),
    ];
    for (author, subject, contested, apart, expected) in cases {
        let text = |word, more| lines(word, contested) + &lines("kept", 5) + &lines("more", more);
        let project = Project::with(&[("a.py", &text("old", 0))]);
        (1..=30).for_each(|n| land(&project, &format!("regular{n}")));
        let heads = [
            offer(
                &project,
                1,
                "R <regular1@example.com>",
                "Round totals",
                &[("a.py", &text("one", 0))],
            ),
            offer(
                &project,
                2,
                &format!("V <{author}@example.com>"),
                subject,
                &[("a.py", &text("two", apart))],
            ),
        ];
        let told = notified(&project, &heads, &mut BranchCache::default());
        assert_eq!(told.len(), expected, "{subject}: {contested} and {apart}");
    }
}

#[test]
fn a_branch_is_warned_once_of_one_person_whichever_files_they_meet_in() {
    let project = project();
    let many = |name: &str| format!("{name}()\n").repeat(5);
    let (first, second) = ("A <one@example.com>", "B <two@example.com>");
    let heads = [
        offer(&project, 1, first, "Rework", &[("a.py", &many("one")), ("b.py", &many("one"))]),
        offer(&project, 2, second, "Mend", &[("a.py", &many("two"))]),
        offer(&project, 3, second, "Mend", &[("b.py", &many("two"))]),
    ];
    assert_eq!(notified(&project, &heads[..2], &mut BranchCache::default()).len(), 1);
    assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), 1);
}

#[test]
fn a_visitor_to_a_small_project_with_a_history_is_no_colleague() {
    let project = project();
    let heads =
        [(1, "A <a@example.com>"), (2, "V <visitor@example.com>")].map(|(number, author)| {
            offer(&project, number, author, "Work", &[("a.py", &format!("x = {number}\n"))])
        });
    let told = || notified(&project, &heads, &mut BranchCache::default()).len();
    assert_eq!(told(), 1);
    (0..100).for_each(|_| land(&project, "a"));
    assert_eq!(told(), 0);
    land(&project, "visitor");
    assert_eq!(told(), 1);
}

#[test]
fn among_outsiders_the_same_job_is_in_the_same_files_and_a_keeper_who_came_first_is_told() {
    // The files that the visitor changes as well, and the minutes by which the keeper came first.
    for (more, minutes, expected) in
        [("tests/test_a.py", 60, 1), ("b.py", 60, 0), ("tests/test_a.py", 0, 0)]
    {
        let project = project();
        (1..=30).for_each(|n| land(&project, &format!("regular{n}")));
        land(&project, "regular1");
        let [keeper, visitor] = ["R <regular1@example.com>", "V <visitor@example.com>"];
        let first =
            offer(&project, 1, keeper, "Round totals", &[("a.py", &much("one")), ("a.md", "1\n")]);
        let heads = [
            project.rewritten(first, 0, &["--no-edit", &begun(minutes)]),
            offer(
                &project,
                2,
                visitor,
                "Round the total",
                &[("a.py", &much("two")), (more, "2\n")],
            ),
        ];
        let told = notified(&project, &heads, &mut BranchCache::default());
        assert_eq!(told.len(), expected, "{more} {minutes}");
    }
}

#[test]
fn a_crowd_of_outsiders_with_one_fix_is_warned_of_once() {
    let project = project();
    (1..=30).for_each(|n| land(&project, &format!("regular{n}")));
    let heads = [1, 2, 3].map(|number| {
        let (author, text) =
            (format!("V <visitor{number}@example.com>"), much(&number.to_string()));
        offer(&project, number, &author, "Round the total", &[("a.py", &text), ("a.md", "1\n")])
    });
    assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), 1);
}

#[test]
fn outsiders_hear_of_a_job_done_twice_while_it_goes_on_and_no_issue_shows_both() {
    // The minutes since the first was last worked on, and what the second says. It began 60 ago.
    let cases = [
        (30, "Round the total", 1),
        (90, "Round the total", 0),
        (30, "Round the total\n\nFixes #71", 1),
        (30, "Round the total\n\nFixes #7.", 0),
        (30, "Round the total\n\nSee https://git.example/a/b/issues/7", 0),
    ];
    for (rest, message, expected) in cases {
        let project = project();
        (1..=30).for_each(|n| land(&project, &format!("regular{n}")));
        let work = [(1, "Round totals (#7)", 120, rest), (2, message, 60, 60)];
        let heads = work.map(|(number, message, minutes, rest)| {
            let (author, text) =
                (format!("V <visitor{number}@example.com>"), much(&number.to_string()));
            let branch = offer(&project, number, &author, message, &[("a.py", &text)]);
            project.rewritten(branch, rest, &["--no-edit", &begun(minutes)])
        });
        let told = notified(&project, &heads, &mut BranchCache::default());
        assert_eq!(told.len(), expected, "{rest} {message}");
        assert!(told.iter().flat_map(|it| &it.next_step).all(|it| it.contains("the same job")));
    }
}

#[test]
fn colleagues_whose_pull_requests_name_one_issue_know_of_each_other() {
    for (issue, expected) in [(7, 0), (8, 1)] {
        let project = project();
        let heads = [(1, 7), (2, issue)].map(|(number, issue)| {
            let (author, text) = (format!("C <c{number}@example.com>"), much(&number.to_string()));
            let message = format!("Round the total (#{issue})");
            offer(&project, number, &author, &message, &[("a.py", &text)])
        });
        assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), expected);
    }
}
