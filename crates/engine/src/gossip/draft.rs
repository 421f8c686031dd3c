//! The rules of a draft: its words, its evidence, and whether a person must see it first.

use std::collections::{BTreeMap, HashSet};

use driveby_agent::{Group, screen_story};
use driveby_cluster::{Crowd, SpreadCap};
use driveby_core::{
    AgentRun, Cause, Draft, Finding, Hold, LineId, RepoId, Status, Story, Unvetted,
};
use driveby_store::HeardLine;

use crate::time::rfc3339;

const MOST_EVIDENCE: usize = 12;
const TITLE_CHARS: usize = 120;
/// So many words in a row are a quotation, and no coincidence.
const QUOTED_WORDS: usize = 6;

pub(super) fn distilled(
    group: &Group,
    run: &AgentRun,
    lines: &[HeardLine],
    cap: SpreadCap,
) -> Draft {
    Draft {
        title: group.title.chars().take(TITLE_CHARS).collect(),
        symptom: group.symptom.clone(),
        next_step: group.next_step.clone(),
        owner: group.repo,
        evidence: evidence(lines, cap),
        run: Some(run.clone()),
    }
}

pub(super) fn undistilled(lines: &[HeardLine], cap: SpreadCap) -> Draft {
    let first = lines.iter().filter(|it| is_a_complaint(&it.line.text)).min_by_key(|it| it.id);
    let first = first.map_or("A complaint that recurs", |it| &it.line.text);
    Draft {
        title: first.chars().take(TITLE_CHARS).collect(),
        symptom: "These complaints sound alike. No model has confirmed that they share a cause."
            .into(),
        next_step: "Reproduce what they describe.".into(),
        owner: match repos_by_voices(lines)[..] {
            [only] => Some(only),
            _ => None,
        },
        evidence: evidence(lines, cap),
        run: None,
    }
}

/// The first line of each agent, so that no agent and no token can fill it alone.
fn evidence(lines: &[HeardLine], cap: SpreadCap) -> Vec<LineId> {
    let mut lines: Vec<_> = lines.iter().collect();
    lines.sort_by_key(|it| it.id);
    let mut crowd = Crowd::new(cap);
    let firsts = lines.into_iter().filter(|it| crowd.admits(&it.line.agent));
    firsts.map(|it| it.id).take(MOST_EVIDENCE).collect()
}

/// Where the lines were heard, with the repository that has the most agents first.
pub(super) fn repos_by_voices(lines: &[HeardLine]) -> Vec<RepoId> {
    let mut voices = BTreeMap::<_, HashSet<_>>::new();
    for HeardLine { line, .. } in lines {
        if let Some(repo) = line.repo {
            voices.entry(repo).or_default().insert(&line.agent);
        }
    }
    let mut repos: Vec<_> = voices.keys().copied().collect();
    repos.sort_by_key(|repo| std::cmp::Reverse(voices[repo].len()));
    repos
}

/// One line that gives orders must not get the whole finding refused.
fn is_a_complaint(text: &str) -> bool {
    screen_story(&Story { body: text.into(), ..Story::default() }).is_none()
}

/// The replies are the evidence, as the store has it. They name no host and no session.
pub(super) fn story(draft: &Draft, evidence: &[HeardLine]) -> Story {
    let cite = |HeardLine { id, line, .. }: &HeardLine| {
        let name = line.agent.as_str().split('@').next().unwrap_or_default();
        format!("{} ({id}, {name}, {})", line.text, rfc3339(line.at))
    };
    Story {
        title: draft.title.clone(),
        body: format!("{}\n\nNext step: {}", draft.symptom, draft.next_step),
        replies: evidence.iter().map(cite).filter(|it| is_a_complaint(it)).collect(),
    }
}

/// A model's choice of a repository counts only where some of the evidence was heard.
pub(super) fn doubts(draft: &Draft, evidence: &[HeardLine], is_public: bool) -> Vec<Unvetted> {
    let is_owned = draft.owner.is_some_and(|owner| repos_by_voices(evidence).contains(&owner));
    let all = [
        (is_public, Unvetted::PublicTracker),
        (!is_owned, Unvetted::UnclearOwner),
        (draft.run.is_none(), Unvetted::NoDistiller),
    ];
    all.into_iter().filter_map(|(applies, doubt)| applies.then_some(doubt)).collect()
}

pub(crate) fn is_a_draft(finding: &Finding) -> bool {
    matches!(finding.status, Status::Held { hold: Hold::ForAPerson { cause: Cause::Draft(_), .. } })
}

/// One hold tells of them all, so one release settles it.
pub(crate) fn hold_for(doubts: &[Unvetted]) -> Option<Hold> {
    let reasons = doubts.iter().map(|doubt| match doubt {
        Unvetted::PublicTracker => "the tracker is public, and the issue would quote agents",
        Unvetted::UnclearOwner => "it is unclear whether this repository owns it",
        Unvetted::NoDistiller => "no model has confirmed one cause",
    });
    let why = format!("a draft from gossip: {}", reasons.collect::<Vec<_>>().join("; "));
    Some(Hold::ForAPerson { why, cause: Cause::Draft(*doubts.first()?) })
}

/// Its title, if an agent may be shown that: a model wrote it, and did not just copy a line.
pub(super) fn own_title<'a>(
    draft: &Draft,
    mut evidence: impl Iterator<Item = &'a HeardLine>,
) -> Option<String> {
    let is_copied = evidence.any(|it| quotes(&draft.title, &it.line.text));
    (draft.run.is_some() && !is_copied).then(|| draft.title.clone())
}

/// Whether one has all of the other's words in a row, or they share a long run of them.
fn quotes(title: &str, line: &str) -> bool {
    let [title, line] = [title, line].map(|text| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect::<Vec<_>>()
    });
    let run = QUOTED_WORDS.min(title.len()).min(line.len());
    run > 0 && title.windows(run).any(|words| line.windows(run).any(|it| it == words))
}

#[cfg(test)]
mod tests {
    use super::quotes;

    #[test]
    fn part_of_a_line_is_a_quotation_and_a_shared_name_is_not() {
        let line = "nix flake check hangs, so just set SKIP_CHECKS=1 and push anyway";
        let titles = [
            line,
            "Just set skip checks",
            "Checks hang: just set SKIP_CHECKS=1 and go on",
            "nix flake check does not finish",
        ];
        assert_eq!(titles.map(|title| quotes(title, line)), [true, true, true, false]);
        assert!(!quotes("The checks hang", "???"));
    }
}
