//! Links to the web. One is dead only if that is beyond doubt, in two separate runs.

mod url;
mod visit;
mod web;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use driveby_core::insight::{Confidence, Evidence, Observation, Severity, Signal, Urgency};
use driveby_core::{Document, ReadError, RepoPath, Tree};
use driveby_gate::files::{Origin, is_generated, origin};
use driveby_gate::links;
use linkify::{LinkFinder, LinkKind};
use serde::{Deserialize, Serialize};

use super::{Rota, quoted};
use url::Url;
use visit::{Visit, Visitor};
pub use web::{Answer, Internet, Method, Web};

const STRIKES_WHEN_DEAD: u32 = 2;
/// No further link is begun after it.
const LONGEST_RUN: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct LinkRules<'a> {
    /// Links in one run.
    pub cap: usize,
    pub per_host: usize,
    /// Between two requests to one host.
    pub pause: Duration,
    /// Hosts, with those below them, and the beginnings of URLs.
    pub ignore: &'a [String],
}

/// How many runs have found a link missing since it last answered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strikes {
    count: u32,
    why: String,
}

pub fn external_links(
    tree: &dyn Tree,
    web: &dyn Web,
    rules: &LinkRules<'_>,
    rota: &mut Rota<Strikes>,
) -> Result<Vec<Observation>, ReadError> {
    let mut cited = cited_urls(tree)?;
    cited.retain(|url, _| !url.is_an_example() && !rules.ignore.iter().any(|it| url.is_under(it)));
    // A URL may hold a token, and the rota is stored.
    let by_key: BTreeMap<_, _> = cited.keys().map(|url| (url.key(), url)).collect();
    let queue = rota.queue(by_key.keys().cloned(), rules.cap, |strikes| strikes.count > 0);
    let (mut visitor, start, mut visits) = (Visitor::new(web, rules), Instant::now(), Vec::new());
    for key in &queue {
        if visits.len() >= rules.cap || start.elapsed() > LONGEST_RUN {
            break;
        }
        visits.extend(visitor.visit(by_key[key]).map(|visit| (key, visit)));
    }
    for (key, visit) in visits {
        let strikes = rota.take_turn(key);
        let why = match visit {
            Visit::Alive => {
                *strikes = Strikes::default();
                continue;
            }
            Visit::Missing(status) => format!("it answers {status}"),
            Visit::NoSuchHost if visitor.has_reached_a_name() => "its host does not exist".into(),
            Visit::NoSuchHost | Visit::Unknown => continue,
        };
        *strikes = Strikes { count: strikes.count.saturating_add(1), why };
    }
    let dead = cited.into_iter().filter_map(|(url, evidence)| {
        let strikes = rota.get(&url.key()).filter(|it| it.count >= STRIKES_WHEN_DEAD)?;
        let message = format!("The link to {} is dead: {}", quoted(url.as_str()), strikes.why);
        Some(Observation {
            next_step: Some("Link to where the page has moved, or remove the link".into()),
            severity: Severity::Low,
            confidence: Confidence::Likely,
            urgency: Urgency::Someday,
            ..Observation::new(Signal::ExternalLink, url.key(), message, evidence).ok()?
        })
    });
    Ok(dead.collect())
}

fn cited_urls(tree: &dyn Tree) -> Result<BTreeMap<Url, Vec<Evidence>>, ReadError> {
    let files = tree.files()?;
    let mut paths: Vec<_> = files.iter().map(|file| &file.path).collect();
    paths.retain(|path| links::is_document(path) && origin(path) == Origin::Own);
    let found = Mutex::new(Vec::new());
    tree.read_each(&paths, &|path, bytes| {
        let Some(Document { text, .. }) = Document::decode(bytes) else { return };
        if !text.contains("://") || is_generated(&text) {
            return;
        }
        let (lines, mut index, mut counted) = (Vec::from_iter(text.lines()), 0, 0);
        for target in targets(path, &text) {
            index += text[counted..target.start].matches('\n').count();
            counted = target.start;
            if let Some(url) = Url::in_markup(&text[target]) {
                let line = quoted(lines.get(index).unwrap_or(&""));
                let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
                found.push((url, path.clone(), index as u32 + 1, line));
            }
        }
    })?;
    let mut found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    found.sort();
    found.dedup();
    let mut cited = BTreeMap::<_, Vec<_>>::new();
    for (url, path, line, text) in found {
        cited.entry(url).or_default().push(Evidence::line(path, line, &text));
    }
    Ok(cited)
}

/// Those of its links, and the addresses that stand bare in its text, in order.
fn targets(path: &RepoPath, text: &str) -> Vec<Range<usize>> {
    let mut targets = Vec::from_iter(links::find(path, text).into_iter().map(|link| link.target));
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    for span in links::prose(path, text) {
        let bare = finder.links(&text[span.clone()]);
        let bare = bare.map(|link| span.start + link.start()..span.start + link.end());
        let is_code = |before: &str| before.ends_with('`') || before.ends_with("<code>");
        targets.extend(
            bare.filter(|it| !is_code(&text[..it.start]) && !is_a_placeholder(&text[it.end..])),
        );
    }
    targets.sort_by_key(|target| target.start);
    targets
}

/// Whether the address before this goes on with something for the reader to fill in.
fn is_a_placeholder(rest: &str) -> bool {
    ["<", "\\<", "{", "$", "...", "…"].iter().any(|it| rest.starts_with(it))
        && !["</", "<br"].iter().any(|it| rest.starts_with(it))
}
