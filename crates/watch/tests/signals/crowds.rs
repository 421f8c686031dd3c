//! `conflict` where many people work: who is a rival, and how often a crowd interrupts.

use driveby_core::PullNumber;
use driveby_core::insight::Observation;
use driveby_watch::signals::{BranchCache, OpenBranch};

use crate::project::{NOW, Project, notifies};

fn project() -> Project {
    Project::with(&[("a.py", "x = 0\n"), ("b.py", "y = 0\n")])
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

fn land(project: &Project, author: &str) {
    let author = format!("C <{author}@example.com>");
    project.git(&["commit", "--allow-empty", "-m", "Work", "--author", &author]);
}

#[test]
fn in_an_open_project_it_takes_a_regular_who_is_not_taking_over() {
    let project = project();
    let same_job = ["one", "two"].map(|name| {
        let branch = larger_work(&project, name, "Round the total to cents");
        project.written_by(&format!("{name}@example.com"), branch)
    });
    let same_lines =
        [("three", "b.py"), ("regular1", "b.py")].map(|(name, path)| rival(&project, name, path));
    let count = |heads: &[OpenBranch]| notified(&project, heads, &mut BranchCache::default()).len();
    let offered = |it: OpenBranch| OpenBranch { name: format!("pull/{}", it.name), ..it };
    let told = || [&same_job, &same_lines].map(|heads| count(&heads.clone().map(offered)));
    (1..30).for_each(|n| land(&project, &format!("regular{n}")));
    assert_eq!(told(), [1, 1]);
    land(&project, "regular30");
    assert_eq!(told(), [0, 0]);
    assert_eq!([count(&same_job), count(&same_lines)], [1, 1], "one's own branches");
    land(&project, "TWO");
    assert_eq!(told(), [1, 0]);
    (0..3).for_each(|_| land(&project, "two"));
    assert_eq!(told(), [0, 0]);
}

#[test]
fn the_same_people_are_not_warned_again_for_another_branch() {
    let project = project();
    let again = project.written_by("two@example.com", rival(&project, "twice", "a.py"));
    let heads = [rival(&project, "one", "a.py"), rival(&project, "two", "a.py"), again];
    assert_eq!(notified(&project, &heads, &mut BranchCache::default()).len(), 1);
}
