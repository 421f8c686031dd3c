//! What happened, by the audit log, by Gitea, by Temporal and by the workers' logs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::projects::{Kind, Project};
use super::{
    ATTEMPTS_EACH, ATTEMPTS_OUT, BATCH_SIZE, FIRST_BUDGET, Fault, Fleet, Hit, LATER_BUDGET,
    OPEN_PROPOSALS, OUT_PER_REPO, REPO_BUDGET,
};
use crate::forge::number;
use crate::world::text;

const DISPOSITIONS: [&str; 8] =
    ["landed", "declined", "bounced", "linked", "held", "refused", "obsoleted", "reverted"];

struct Event {
    subject: String,
    kind: String,
    detail: String,
    /// Of an attempt or a proposal.
    repo: Option<u64>,
}

pub(super) fn audit(fleet: &Fleet, projects: &[Project]) {
    let rows = fleet.database.rows(
        "SELECT subject, events.body::jsonb AS event, coalesce(attempts.repo, proposals.repo) AS repo
         FROM events LEFT JOIN attempts ON subject = 'a' || attempts.id
         LEFT JOIN proposals ON subject = 'p' || proposals.id ORDER BY events.id",
    );
    let event = |row: &Value| Event {
        subject: text(&row["subject"]).into(),
        kind: text(&row["event"]["kind"]).into(),
        detail: text(&row["event"]["detail"]).into(),
        repo: row["repo"].as_u64(),
    };
    let log: Vec<_> = rows.iter().map(event).collect();

    let nominated: usize = projects.iter().map(|it| it.nominations.len()).sum();
    assert_eq!(fleet.database.number("SELECT count(*) FROM findings"), nominated);
    let mut endings = BTreeMap::new();
    for project in projects {
        assert_one_disposition_each(project, &log, &mut endings);
    }
    let pulls: usize = projects.iter().map(|it| it.rulings.len()).sum();
    eprintln!(
        "{nominated} findings in {} repositories, {pulls} pull requests: {endings:?}",
        projects.len()
    );

    let most_open = projects.iter().map(|it| it.most_open).max().unwrap();
    assert_eq!((most_open, most_at_once(&log, 'p')), (OPEN_PROPOSALS, OPEN_PROPOSALS));
    assert!(most_at_once(&log, 'a') >= OUT_PER_REPO);
    assert_within_the_places(fleet);
    assert_within_budget(fleet);
    assert_the_faults_hit(fleet, &log);
}

/// Gives whether each path's one pull request was merged.
fn pulls_by_path(project: &Project) -> BTreeMap<String, bool> {
    let (mut fates, mut seen) = (BTreeMap::new(), BTreeMap::new());
    for pull in project.hosted.pulls("all") {
        let is_merged = pull["merged"] == true;
        seen.insert(number(&pull), is_merged);
        let files = project.hosted.gitea.list(&format!("pulls/{}/files", number(&pull)));
        assert!((1..=BATCH_SIZE).contains(&files.len()), "{files:#?}");
        for file in files {
            let path = text(&file["filename"]).to_owned();
            assert!(fates.insert(path, is_merged).is_none(), "in two pull requests: {file}");
        }
    }
    assert_eq!(seen, project.rulings);
    fates
}

fn assert_one_disposition_each(
    project: &Project,
    log: &[Event],
    endings: &mut BTreeMap<&str, usize>,
) {
    let mut fates = pulls_by_path(project);
    for nomination in &project.nominations {
        let own = log.iter().filter(|it| it.subject == nomination.id);
        let story: Vec<_> = own.map(|it| (it.kind.as_str(), it.detail.as_str())).collect();
        let about = format!("{} {}: {story:#?}", nomination.id, nomination.path);
        let count = |kind| story.iter().filter(|(it, _)| *it == kind).count();
        let due = match nomination.kind {
            Kind::Typo | Kind::DeadLink | Kind::Command => {
                if fates.remove(&nomination.path).expect(&about) { "landed" } else { "declined" }
            }
            Kind::Mistaken => "bounced",
            Kind::Duplicate => "linked",
            Kind::Sensitive => "held",
            Kind::Overreach => "refused",
            // Its last failure is what holds it.
            Kind::Stubborn => "failed",
        };
        let is_stubborn = nomination.kind == Kind::Stubborn;
        let ended: Vec<_> =
            story.iter().map(|it| it.0).filter(|it| DISPOSITIONS.contains(it)).collect();
        assert_eq!(ended, Vec::from_iter((!is_stubborn).then_some(due)), "{about}");
        assert_eq!(count("failed"), if is_stubborn { ATTEMPTS_EACH } else { 0 }, "{about}");
        assert_eq!(count("proposed"), usize::from(matches!(due, "landed" | "declined")), "{about}");
        let last_start = story.iter().rposition(|(kind, _)| *kind == "started");
        assert!(last_start < story.iter().rposition(|(kind, _)| *kind == due), "{about}");
        *endings.entry(due).or_default() += 1;
    }
    assert!(fates.is_empty(), "published, though they should not be: {fates:?}");
}

/// In any one repository, of the records whose ids begin with `letter`. Each must begin and end once.
fn most_at_once(log: &[Event], letter: char) -> usize {
    let (mut open, mut in_one) = (BTreeSet::new(), 0);
    for event in log.iter().filter(|it| it.subject.starts_with(letter) && it.repo.is_some()) {
        let key = (event.repo, &event.subject);
        match event.kind.as_str() {
            "started" => assert!(open.insert(key), "{key:?} started twice"),
            "finished" => assert!(open.remove(&key), "{key:?} finished twice"),
            _ => {}
        }
        in_one = in_one.max(open.iter().filter(|(repo, _)| *repo == event.repo).count());
    }
    assert!(open.is_empty(), "never finished: {open:?}");
    in_one
}

/// A recheck is in the log while it still waits for a place. So an attempt counts as out from when
/// Temporal got it until its order was closed.
fn assert_within_the_places(fleet: &Fleet) {
    let workflows = fleet.temporal.cli(&["workflow", "list"]);
    let row = |workflow: &Value| {
        let (_, attempt) = text(&workflow["execution"]["workflowId"]).rsplit_once("-a").unwrap();
        format!("({attempt}, '{}')", text(&workflow["startTime"]))
    };
    let sent: Vec<_> = workflows.as_array().unwrap().iter().map(row).collect();
    let most = &fleet.database.rows(&format!(
        "WITH sent (attempt, at) AS (VALUES {}), spans AS (
            SELECT id, repo, min(sent.at::timestamptz) AS began, min(closings.at) AS ended
            FROM attempts JOIN sent ON sent.attempt = id
            JOIN witness.closings ON closings.attempt = id GROUP BY id
         ), crowds AS (
            SELECT count(*) AS in_all, count(*) FILTER (WHERE b.repo = a.repo) AS in_one
            FROM spans a JOIN spans b ON b.began <= a.began AND a.began < b.ended GROUP BY a.id
         ) SELECT max(in_all) AS in_all, max(in_one) AS in_one FROM crowds",
        sent.join(", ")
    ))[0];
    let [in_all, in_one] = ["in_all", "in_one"].map(|it| most[it].as_u64().unwrap() as usize);
    eprintln!("{} workflows: {in_all} at once, and {in_one} in one repository", sent.len());
    assert!((OUT_PER_REPO..=ATTEMPTS_OUT).contains(&in_all) && in_one <= OUT_PER_REPO);
}

fn assert_within_budget(fleet: &Fleet) {
    let raised_at = fleet.budget_raised_at.expect("the budget was raised");
    let most = |what: &str| fleet.database.number(&format!("SELECT max{what}"));
    let at_first = most(&format!("(in_all) FROM witness.charges WHERE step <= {raised_at}"));
    let [in_all, in_repo] =
        ["in_all", "in_repo"].map(|sum| most(&format!("({sum}) FROM witness.charges")));
    eprintln!("tokens charged: {at_first} of {FIRST_BUDGET} at first, {in_all} at most");
    assert_eq!(at_first, FIRST_BUDGET);
    assert!(in_all <= LATER_BUDGET && in_repo <= REPO_BUDGET, "{in_all} {in_repo}");
}

/// Temporal's history has a delivery only once its activity ends, and the coordinator may terminate
/// the workflow before that. So deliveries are read from the workers, which log each as they take it.
fn assert_the_faults_hit(fleet: &Fleet, log: &[Event]) {
    let ends_a_delivery = |it: &Hit| matches!(it.fault, Fault::Kill | Fault::Freeze | Fault::Stop);
    let workers = || fleet.workers.iter().chain(&fleet.former_workers);
    let (mut tally, mut redelivered) = (BTreeMap::new(), 0);
    for hit in &fleet.hits {
        let ended = log.iter().position(|it| it.subject == hit.attempt && it.kind == "finished");
        assert!(ended.unwrap() >= hit.events_before, "{hit:?} came after its attempt");
        if ends_a_delivery(hit) {
            let lost =
                fleet.hits.iter().filter(|it| ends_a_delivery(it) && it.attempt == hit.attempt);
            let taken: Vec<_> = workers().flat_map(|it| it.deliveries_of(&hit.attempt)).collect();
            let was_redelivered = taken.iter().max() > Some(&lost.count());
            let was_given_up = !log[ended.unwrap()].detail.is_empty();
            assert!(was_redelivered || was_given_up, "{hit:?}: deliveries {taken:?}");
            redelivered += usize::from(was_redelivered);
        }
        *tally.entry(format!("{:?}", hit.fault)).or_insert(0) += 1;
    }
    eprintln!("faults that hit an attempt: {tally:?}; {redelivered} led to a redelivery");
    assert!(redelivered > 0);
}
