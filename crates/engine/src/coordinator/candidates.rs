//! The known findings and open issues that an agent is shown, in case a story repeats one.

use std::collections::BTreeSet;

use driveby_cluster::nearest;
use driveby_core::{Candidate, EventKind, Finding, FindingId, State, Story};
use driveby_forge::{Issue, IssueFilter};
use driveby_spool::redact;
use driveby_store::Store;

use super::inquiry::{Referent, Referents};
use crate::ledger::finding;
use crate::link::{Link, is_ours};
use crate::{Engine, Error, Result};

const MOST: usize = 12;
const EXCERPT_CHARS: usize = 600;
/// What a person has declined is among them, so that it does not come back in other words.
const STANDING: [State; 7] = [
    State::New,
    State::Queued,
    State::Working,
    State::Opinion,
    State::Held,
    State::Proposed,
    State::Declined,
];

type Offer = (Candidate, Referent);

/// Only what came before it, so that two stories are never each other's duplicate.
pub(super) fn for_triage(
    engine: &Engine,
    link: Option<&Link<'_>>,
    finding: &Finding,
    story: &Story,
) -> Result<(Vec<Candidate>, Referents)> {
    let all = engine.store()?.findings(finding.repo, &State::ALL)?;
    let earlier = all.iter().filter(|it| it.id < finding.id && STANDING.contains(&it.state()));
    let was_linked = has_been_linked(engine.store()?, finding.id)?;
    let earlier = earlier
        .filter(|it| it.base == finding.base && !(was_linked && it.state() == State::Declined));
    let mut offers: Vec<_> = earlier
        .filter(|it| it.issue.is_none() || it.issue != finding.issue)
        .map(|it| of_finding(it))
        .collect();
    if let Some(tracker) = link.map(Link::tracker).filter(|_| !was_linked) {
        let pool = engine.store()?.repo(finding.repo)?.and_then(|repo| repo.record.pool);
        let mut known: BTreeSet<_> =
            all.iter().filter_map(|it| Some(&it.issue.as_ref()?.key)).collect();
        known.extend(pool.iter().flat_map(|pool| &pool.report_to).map(|issue| &issue.key));
        let open = tracker.issues(&IssueFilter { open_only: true, ..IssueFilter::default() })?;
        let is_its_own =
            |issue: &&Issue| finding.issue.as_ref().is_some_and(|it| it.key == issue.link.key);
        for issue in open.iter().take_while(|issue| !is_its_own(issue)) {
            if !known.contains(&issue.link.key)
                && !is_ours(tracker, issue.author.as_ref(), &issue.body)?
                // A stranger's words must not be able to swallow a tester's report.
                && issue.author.as_ref().map_or(Ok(false), |author| tracker.is_writer(author))?
            {
                let candidate = candidate(issue.link.key.to_string(), &issue.title, &issue.body);
                offers.push((candidate, Referent::Issue(issue.link.clone())));
            }
        }
    }
    likeliest(engine, link, story, offers)
}

/// One that was a duplicate and has been set free is not to be tied to a dead end again.
pub(super) fn has_been_linked(store: &Store, id: FindingId) -> Result<bool> {
    Ok(store.events(&id.to_string())?.iter().any(|event| event.kind == EventKind::Linked))
}

/// Only those whose cause is known and on its way to a fix.
pub(super) fn for_investigation(
    engine: &Engine,
    link: Option<&Link<'_>>,
    finding: &Finding,
    story: &Story,
) -> Result<(Vec<Candidate>, Referents)> {
    let under_way = engine
        .store()?
        .findings(finding.repo, &[State::Queued, State::Working, State::Proposed])?;
    let others = under_way.iter().filter(|it| it.check.is_some() && it.base == finding.base);
    likeliest(engine, link, story, others.map(|it| of_finding(it)).collect())
}

fn of_finding(finding: &Finding) -> Offer {
    let inquiry = finding.inquiry.as_deref();
    let parts = [
        finding.location.as_ref().map(|it| format!("At {}:{}.", it.path, it.line)),
        inquiry
            .and_then(|it| it.investigation.as_ref())
            .map(|it| format!("Cause: {}", it.root_cause)),
        inquiry.map(|it| it.story.body.clone()),
    ];
    let excerpt = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
    (candidate(finding.id.to_string(), &finding.claim, &excerpt), Referent::Finding(finding.id))
}

fn candidate(id: String, title: &str, text: &str) -> Candidate {
    Candidate {
        id,
        title: redact(title),
        excerpt: redact(text).chars().take(EXCERPT_CHARS).collect(),
    }
}

/// By the retrieval that clusters gossip. The model is not loaded while all of them can be shown.
fn likeliest(
    engine: &Engine,
    link: Option<&Link<'_>>,
    story: &Story,
    mut offers: Vec<Offer>,
) -> Result<(Vec<Candidate>, Referents)> {
    if offers.len() > MOST {
        let texts: Vec<_> =
            offers.iter().map(|(it, _)| format!("{} {}", it.title, it.excerpt)).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let query = story.parts().collect::<Vec<_>>().join(" ");
        let places = nearest(&*engine.embedder()?, &query, &texts, MOST).map_err(Error::fault)?;
        offers = places.into_iter().map(|place| offers[place].clone()).collect();
    }
    let mut shown = Vec::new();
    for offer in offers {
        // An agent could repeat its words on another issue.
        if let (Some(link), Referent::Finding(id)) = (link, &offer.1)
            && link.confidential_issue([&finding(engine.store()?, *id)?.record])?.is_some()
        {
            continue;
        }
        shown.push(offer);
    }
    Ok(shown.into_iter().map(|(it, referent)| (it.clone(), (it.id, referent))).unzip())
}
