//! Any linter's results, from SARIF 2.1.0.

mod place;
mod result;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use driveby_core::insight::{Confidence, Evidence, Observation, Severity, Signal, Urgency};
use driveby_core::{Check, CitedFile, Location, ReadError, RepoPath, Tree, map_lines};
use serde_json::Value;

use super::json::items;
use super::{Keys, PatrolError, Report, Seen, quoted};
use place::{Cited, Place};
use result::Complaint;

/// Of one run in a log. More would not be read by anyone.
const MOST_RESULTS: usize = 20_000;

/// What a linter was run on.
pub struct Linted<'a> {
    /// Its line numbers are those of this tree.
    pub then: &'a dyn Tree,
    /// The default branch today.
    pub now: &'a dyn Tree,
    /// Where the checkout was, if that is known.
    pub root: Option<&'a str>,
    /// The named check that fails on its results.
    pub check: Option<&'a str>,
}

pub fn lint_results(reports: &[Report], linted: &Linted<'_>) -> Result<Seen, PatrolError> {
    let mut reader = Reader { linted, keys: Keys::default(), files: HashMap::new() };
    let mut seen = Seen::default();
    for report in reports {
        let log = parse(report)?;
        let runs = log["runs"].as_array();
        let Some(runs) = runs.filter(|_| log["version"].as_str().is_some_and(is_supported)) else {
            return Err(report.invalid("is not SARIF 2.1.0, which has a `version` and `runs`"));
        };
        for run in runs {
            let has_failed =
                items(&run["invocations"]).any(|it| it["executionSuccessful"] == false);
            // A tool that finds nothing gives an empty list, and one that could not start none.
            if has_failed || !run["results"].is_array() {
                let why = first_error(run).map(|it| format!(": {it}")).unwrap_or_default();
                seen.gaps.push(report.invalid(format!("says that its tool did not finish{why}")).0);
            }
            // A compiler repeats itself for each target that a file belongs to.
            let mut listed = HashSet::new();
            let results = items(&run["results"]).filter(|result| listed.insert(*result));
            let complaints = results.filter_map(|it| Complaint::of(it, run));
            for complaint in most_severe(complaints) {
                seen.observations.extend(reader.observe(&complaint, run)?);
            }
        }
    }
    seen.observations.sort_by_key(|it| Reverse((it.severity, it.confidence)));
    Ok(seen)
}

/// In the order of the log, by which results that are alike get their keys.
fn most_severe<'a>(all: impl Iterator<Item = Complaint<'a>>) -> Vec<Complaint<'a>> {
    let mut ranked: Vec<_> = all.enumerate().collect();
    ranked.sort_by_key(|(_, complaint)| Reverse(complaint.severity));
    ranked.truncate(MOST_RESULTS);
    ranked.sort_by_key(|(place, _)| *place);
    ranked.into_iter().map(|(_, complaint)| complaint).collect()
}

/// A script runner prints a banner before the log, and some linters a tally after it.
fn parse(report: &Report) -> Result<Value, PatrolError> {
    let text = report.text()?;
    let lines = text.split_inclusive('\n');
    let banner: usize =
        lines.take_while(|line| !line.trim_start().starts_with('{')).map(str::len).sum();
    let json = if banner < text.len() { &text[banner..] } else { &text };
    let not_json = |cause| report.invalid(format!("is not JSON: {cause}"));
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    let log = values.next().transpose().map_err(not_json)?.unwrap_or_default();
    match values.next() {
        Some(Ok(Value::Object(_))) => Err(report.invalid("is not SARIF, but several JSON objects")),
        _ => Ok(log),
    }
}

fn first_error(run: &Value) -> Option<&str> {
    let kinds = ["toolExecutionNotifications", "toolConfigurationNotifications"];
    let mut all = items(&run["invocations"])
        .flat_map(|invocation| kinds.into_iter().flat_map(|kind| items(&invocation[kind])));
    all.find(|it| it["level"] == "error")?["message"]["text"].as_str()
}

fn is_supported(version: &str) -> bool {
    version.starts_with("2.1")
}

/// An index of -1 stands for none.
fn item_at<'a>(array: &'a Value, index: &Value) -> Option<&'a Value> {
    array.get(usize::try_from(index.as_u64()?).ok()?)
}

struct Reader<'a> {
    linted: &'a Linted<'a>,
    keys: Keys,
    files: HashMap<RepoPath, Option<Moved>>,
}

/// A file as it is today, and where its lines have gone since it was linted.
struct Moved {
    file: CitedFile,
    lines: Vec<Option<u32>>,
}

impl Reader<'_> {
    fn observe(
        &mut self,
        complaint: &Complaint<'_>,
        run: &Value,
    ) -> Result<Option<Observation>, ReadError> {
        let Complaint { tool, rule, message, .. } = complaint;
        let Place { cited, line } = Place::of(complaint.location, run, self.linted)?;
        let said = quoted(&format!("{}: {message}", format!("{tool} {rule}").trim_end()));
        let (place, location, confidence) = match cited {
            Cited::File(path) => match self.locate(&path, line)? {
                Located::At(location) => (path.to_string(), Some(*location), Confidence::Certain),
                Located::Gone => return Ok(None),
                Located::Nowhere => (path.to_string(), None, Confidence::Likely),
            },
            Cited::Elsewhere(uri) => (uri, None, Confidence::Possible),
            Cited::Nothing => (String::new(), None, Confidence::Likely),
        };
        // Messages count things, and cite other lines.
        let gist = message.replace(|c: char| c.is_ascii_digit(), "");
        let text = location.as_ref().filter(|_| line.is_some()).map_or("", Location::cited_line);
        let key = self.keys.next(&[tool, rule, &place, text, &quoted(&gist)]);
        let evidence = match &location {
            Some(at) => Evidence::line(at.path.clone(), at.line, at.cited_line()),
            None => Evidence::Log { excerpt: quoted(&format!("{said} {place}")) },
        };
        let check = self.linted.check.filter(|_| location.is_some() && !complaint.is_in_baseline);
        let is_grave = complaint.severity >= Severity::High;
        Ok(Observation::new(Signal::Lint, key, said, [evidence]).ok().map(|seen| Observation {
            next_step: Some(quoted(complaint.fix.unwrap_or("Mend it, or suppress the rule there"))),
            severity: complaint.severity,
            confidence,
            urgency: if is_grave { Urgency::Days } else { Urgency::Someday },
            check: check.map(|name| Check::Named(name.into())),
            location,
            ..seen
        }))
    }

    fn locate(&mut self, path: &RepoPath, line: Option<u32>) -> Result<Located, ReadError> {
        let Linted { then, now, .. } = self.linted;
        if !self.files.contains_key(path) {
            let Some(linted) = CitedFile::find(*then, path)? else { return Ok(Located::Nowhere) };
            let moved = CitedFile::find(*now, path)?
                .map(|file| Moved { lines: map_lines(&linted.text, &file.text), file });
            self.files.insert(path.clone(), moved);
        }
        let Some(Moved { file, lines }) = &self.files[path] else { return Ok(Located::Gone) };
        // A result about the whole file has no line, and one about its end may be just past the last.
        if line.is_some_and(|line| line as usize > lines.len() + 1) {
            return Ok(Located::Nowhere);
        }
        let today = match line.map(|line| lines.get(line as usize - 1).or(lines.last())) {
            Some(Some(Some(today))) => *today,
            Some(Some(None)) => return Ok(Located::Gone),
            None | Some(None) => 1,
        };
        Ok(Located::At(Box::new(Location::new(file.path.clone(), &file.text, today, None))))
    }
}

enum Located {
    At(Box<Location>),
    /// The line has been changed or removed since.
    Gone,
    /// The file is not text, or never had that line.
    Nowhere,
}
