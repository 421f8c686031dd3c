//! A finding that starts as a story, and gets its location and check from an investigator.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Class, Concern, Evidence, Finding, Hold, Investigation, RepoPath, State, Status, Story, Triage,
    TriageVerdict, Unvetted,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inquiry {
    pub story: Story,
    pub labels: Vec<String>,
    pub triage: Option<Triage>,
    pub investigation: Option<Investigation>,
    /// What a person has released it from. That was for these words, so new ones end it.
    pub waived: Vec<Cause>,
    /// The grave concerns that an agent has raised, and why. Only a release ends one, or asking
    /// again would lift it as soon as a model answered otherwise.
    pub raised: Vec<(Concern, String)>,
}

/// Why a story is for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Concern(Concern),
    Workstream { name: String, owner: String },
    NoTriager,
    Drained,
    Draft(Unvetted),
}

impl Cause {
    pub fn is_releasable(&self) -> bool {
        *self != Self::Concern(Concern::Migration)
    }
}

impl Inquiry {
    pub fn new(story: Story, labels: Vec<String>) -> Self {
        Self {
            story,
            labels,
            triage: None,
            investigation: None,
            waived: Vec::new(),
            raised: Vec::new(),
        }
    }

    /// A person who has judged it takes the triager's place.
    fn needs_triage(&self) -> bool {
        let is_a_judgement = |cause: &Cause| matches!(cause, Cause::Concern(_) | Cause::NoTriager);
        self.triage.is_none() && !self.waived.iter().any(is_a_judgement)
    }

    /// The first of these that no person has waived.
    pub fn hold_for(&self, causes: impl IntoIterator<Item = (Cause, String)>) -> Option<Hold> {
        let mut causes = causes.into_iter().filter(|(cause, _)| !self.waived.contains(cause));
        causes.next().map(|(cause, why)| Hold::ForAPerson { why, cause })
    }

    pub(crate) fn note_concern(&mut self, concern: Concern, why: &str) {
        if concern <= Concern::OneWayDoor && self.raised.iter().all(|(known, _)| *known != concern)
        {
            self.raised.push((concern, why.into()));
            self.raised.sort();
        }
    }

    pub(crate) fn waive(&mut self, cause: &Cause) {
        self.raised.retain(|(concern, _)| Cause::Concern(*concern) != *cause);
        self.waived.push(cause.clone());
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.to_lowercase() == name.to_lowercase())
    }

    /// Words in the story that could be a file's path.
    pub(crate) fn paths_named(&self) -> impl Iterator<Item = RepoPath> {
        let is_gap = |c: char| c.is_whitespace() || "`'\"()[]<>,;:#".contains(c);
        let words = self.story.parts().flat_map(move |part| part.split(is_gap));
        let words =
            words.map(|word| word.trim_start_matches("./").trim_end_matches(['.', '!', '?']));
        words.filter(|word| word.contains(['/', '.'])).filter_map(|word| word.parse().ok())
    }
}

impl Finding {
    pub fn awaits_triage(&self) -> bool {
        self.check.is_none() && self.inquiry.as_ref().is_some_and(|inquiry| inquiry.needs_triage())
    }

    /// What rules, agents and rulings together have made of its story so far.
    pub fn triage_verdict(&self) -> Option<&'static str> {
        let inquiry = self.inquiry.as_ref()?;
        match (&self.status, inquiry.triage.as_ref().map(|it| &it.verdict)) {
            (Status::Held { hold: Hold::ForAPerson { .. } | Hold::Sensitive { .. } }, _) => {
                Some("HOLD")
            }
            (Status::Duplicate { .. } | Status::Reported { .. }, _) => Some("DUP"),
            (Status::Declined { .. } | Status::Refused { .. } | Status::Obsolete { .. }, _) => None,
            (_, Some(verdict @ TriageVerdict::AutoFix { .. })) => Some(verdict.name()),
            _ => (!inquiry.needs_triage()).then(|| TriageVerdict::Investigate.name()),
        }
    }

    /// Whether new words would start it afresh. `carrier` is the finding that does its work.
    pub fn can_be_retold(&self, carrier: &Self) -> bool {
        let is_fixed = match carrier.state() {
            State::Proposed | State::Landed => true,
            State::Working => carrier.proof.is_some(),
            _ => false,
        };
        self.state().takes_new_words() && !is_fixed
    }

    pub fn investigation(&self) -> Option<&Investigation> {
        self.inquiry.as_ref()?.investigation.as_ref()
    }

    /// Where an investigation that found no check leaves it.
    pub fn hold_for_a_diagnosis(&self) -> Option<Hold> {
        let Evidence::NoCheck { why } = &self.investigation()?.evidence else { return None };
        let why = format!("this is a diagnosis only, with no runnable check to prove a fix: {why}");
        Some(Hold::NoFix { why })
    }

    pub(crate) fn take_up(&mut self, investigation: Investigation, class: Option<Class>) {
        if let Evidence::Failing { check, test, output } = investigation.evidence.clone() {
            (self.check, self.test, self.output) = (Some(check), test, Some(output));
        }
        (self.location, self.class) = (investigation.location.clone(), class);
        if let Some(inquiry) = &mut self.inquiry {
            if let Some(concern) = investigation.concern {
                inquiry.note_concern(concern, &investigation.root_cause);
            }
            inquiry.investigation = Some(investigation);
        }
    }

    pub(crate) fn begin_afresh(&mut self) {
        (self.failed_attempts, self.output, self.proof) = (0, None, None);
        self.forget_the_inquiry();
    }

    /// Drops what agents have made of its story, if it has one. A person's waivers stand.
    pub(crate) fn forget_the_inquiry(&mut self) {
        let Some(inquiry) = &mut self.inquiry else { return };
        (inquiry.triage, inquiry.investigation) = (None, None);
        (self.location, self.check, self.test, self.class, self.fails_on) =
            (None, None, None, None, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transition::tests::finding;
    use crate::{Actor, Status, Step, Timestamp};

    #[test]
    fn a_grave_concern_outlasts_new_words_and_a_retry_but_not_a_release() {
        let fresh = || Box::new(Inquiry::new(Story::default(), Vec::new()));
        let mut inquiry = fresh();
        inquiry.note_concern(Concern::Unclear, "vague");
        inquiry.note_concern(Concern::Security, "a leak");
        let hold = || {
            let hold =
                Hold::ForAPerson { why: String::new(), cause: Cause::Concern(Concern::Security) };
            Step::Hold { hold, output: None }
        };
        let mut finding =
            Finding { inquiry: Some(inquiry), ..finding(Status::Queued { approved: None }) };
        let mut raised_after = |steps: Vec<Step>| {
            for step in steps {
                finding = finding.clone().after(step, &Actor::engine(), Timestamp(0)).unwrap().0;
            }
            finding.inquiry.as_ref().unwrap().raised.clone()
        };
        let leak = [(Concern::Security, "a leak".to_owned())];
        assert_eq!(raised_after(vec![hold(), Step::Retell(fresh())]), leak);
        assert_eq!(raised_after(vec![hold(), Step::Retry]), leak);
        assert_eq!(raised_after(vec![hold(), Step::Release]), []);
    }
}
