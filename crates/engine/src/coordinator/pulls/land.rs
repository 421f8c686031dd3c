//! Asking the forge to land one exact commit, when nothing at all speaks against it.

use driveby_core::{
    Actor, Digest, EventKind, Mode, Occasion, Proposal, PullNumber, PullRecord, Repository, Scope,
    Source, Verdict, may_land_unattended,
};
use driveby_forge::{Landing, Pull, PullState};

use super::Visit;
use super::ci::Ci;
use super::tend::Said;
use crate::ledger::{event, now};
use crate::link::Link;
use crate::merge::judge_merge;
use crate::{Engine, Error, Result, autonomy, reverts};

/// A forge also refuses while it is still working out whether a pull request merges.
const MOST_REFUSALS: u32 = 5;
/// How often a pull request is redone because the forge may want it up to date.
const MOST_UPDATES: usize = 3;

impl Visit<'_, '_> {
    /// The first of the conditions for landing that does not hold.
    pub(super) fn hindrance(
        &self,
        pull: &Pull,
        ci: &Ci,
        is_contested: bool,
    ) -> Result<Option<String>> {
        let (engine, proposal) = (self.coordinator.engine, &self.proposal);
        let for_a_person = |why: &str| Ok(Some(format!("it waits for a person: {why}")));
        let members = self.waiting()?;
        let proofs =
            || members.iter().map(|finding| finding.check.as_ref().zip(finding.proof.as_ref()));
        if let Some(red) = ci.red.first() {
            return Ok(Some(format!("the check {} is red", red.name)));
        }
        if is_contested || self.record.has_had_a_change_request() {
            return for_a_person("changes were requested");
        }
        if members.iter().any(|finding| finding.inquiry.is_some()) {
            return for_a_person("a fix whose check an agent chose never lands by itself");
        }
        if members.iter().any(|finding| finding.source == Source::UntrustedNomination) {
            return for_a_person("a fix for an untrusted nomination never lands by itself");
        }
        if !proofs()
            .all(|it| it.is_some_and(|(check, proof)| may_land_unattended(check, &proof.gate)))
        {
            return for_a_person("only a harmless fix for a named check can land by itself");
        }
        if self.store.repo(self.repo.id)?.is_some_and(|repo| repo.session().is_some()) {
            return Ok(Some("nothing lands while a test session is armed".into()));
        }
        if !self.coordinator.operator.repos.of(&self.repo.identity).land {
            return for_a_person("landing is off for this repository");
        }
        if proposal.mode != Mode::FixNow
            || autonomy::modes(engine, self.project)?.of(proposal.class) != Mode::FixNow
        {
            return for_a_person(&format!("the class {} is file-first", proposal.class));
        }
        if !proofs().all(|it| it.is_some_and(|(_, proof)| proof.review.is_some())) {
            return for_a_person("no reviewer has said GO");
        }
        if self.record.spot_check {
            return for_a_person("it is the one in ten that a person checks");
        }
        if self.record.answered.contains(&Occasion::TakenOut) {
            return for_a_person("it was taken out of the merge queue");
        }
        if pull.target != self.project.branch.name {
            return for_a_person("its target is not the default branch");
        }
        if self.is_unconfirmed()? {
            return Ok(Some("its issue cannot be read just now".into()));
        }
        // Its closing would go unseen.
        if let Some(obstacle) = self.confidentiality()? {
            return Ok(Some(obstacle.to_string()));
        }
        if pull.is_draft {
            return for_a_person("it was made a draft");
        }
        if let Some(shortfall) = ci.shortfall() {
            return Ok(Some(shortfall));
        }
        if !reverts::is_current(engine, self.repo.id, self.project)? {
            return Ok(Some("the scan for reverts is not up to date".into()));
        }
        let (merged, _) =
            judge_merge(self.project.repo(), self.project.head(), &pull.head, &Scope::Anywhere)?;
        if merged.verdict != Verdict::Inert || merged.class != proposal.class {
            return for_a_person("merged with today's default branch, it is not proved harmless");
        }
        Ok(None)
    }

    pub(super) fn land(&mut self, pull: &Pull, said: &Said) -> Result<()> {
        let (link, number, head) = (self.link, pull.link.number, &pull.head);
        let enqueued = Occasion::Enqueued(head.clone());
        if self.record.answered.contains(&enqueued) {
            if self.record.landing.is_some() && link.forge().is_enqueued(number)? {
                return Ok(());
            }
            return self.dequeue(number);
        }
        // A rule may have been lifted, which nothing here would show, so each hour has its tries.
        let when = format!("{} {}", said.count(), now().0 / 3600);
        let parts = [head.as_str(), self.project.head().as_str(), &when];
        let circumstances = Digest::of_parts(parts.map(str::as_bytes));
        let refusals = self.record.refused.as_ref().filter(|(when, _)| *when == circumstances);
        let refusals = refusals.map_or(0, |(_, times)| *times);
        if refusals >= MOST_REFUSALS {
            return self.update_if_behind(pull);
        }
        // Tending the others may have taken minutes, and the forge binds only the head.
        if link.forge().pull(number)?.as_ref() != Some(pull)
            || self.has_its_target_moved()?
            || self.coordinator.has_lost_a_member(&self.proposal)?
        {
            return Ok(());
        }
        let answer =
            link.write(&format!("land pull request {number} at {}", head.short()), || {
                self.note("it is to be landed", |record| record.landing = Some(head.clone()))?;
                Ok::<_, Error>(link.forge().land(number, head)?)
            })?;
        match answer {
            None => Ok(()),
            Some(Landing::Merged) => {
                self.coordinator.polled.remove(&self.repo.id);
                Ok(())
            }
            Some(Landing::Enqueued) => self.note("it is in the merge queue", |record| {
                record.answered.insert(enqueued);
                record.waits_for = Some("it is in the merge queue".into());
            }),
            Some(Landing::Refused(why)) => {
                let why = format!("the forge would not land it: {why}");
                self.note(&why.clone(), |record| {
                    (record.landing, record.waits_for) = (None, Some(why));
                    record.refused = Some((circumstances, refusals + 1));
                })
            }
        }
    }

    fn update_if_behind(&mut self, pull: &Pull) -> Result<()> {
        let updates = self.record.answered.iter().filter(|it| matches!(it, Occasion::Behind(_)));
        if self.proposal.base == *self.project.head()
            || updates.count() >= MOST_UPDATES
            || self.link.forge().rules(&pull.target)?.required_approvals > 0
        {
            return Ok(());
        }
        let behind = Occasion::Behind(pull.head.clone());
        self.note("it is behind", |record| record.answered.extend([behind]))?;
        self.redo(pull.link.number, "it is behind the default branch")
    }

    /// Takes it back out of the merge queue, if we may have put it there.
    pub(super) fn dequeue(&mut self, number: PullNumber) -> Result<()> {
        let Some(head) = self.record.landing.clone() else { return Ok(()) };
        let (link, what) =
            (self.link, format!("take pull request {number} out of the merge queue"));
        if link.forge().is_enqueued(number)? {
            let is_out = link.write(&what, || link.forge().dequeue(number))?.is_some();
            return if is_out {
                self.note("it is not to be landed", forget_the_landing)
            } else {
                Ok(())
            };
        }
        // The queue may have merged it since it was read.
        if link.forge().pull(number)?.is_none_or(|pull| pull.state != PullState::Open) {
            return Ok(());
        }
        let was_in = self.record.answered.contains(&Occasion::Enqueued(head));
        self.note("it is in no merge queue", |record| {
            forget_the_landing(record);
            record.answered.extend(was_in.then_some(Occasion::TakenOut));
        })
    }
}

fn forget_the_landing(record: &mut PullRecord) {
    if let Some(head) = record.landing.take() {
        record.answered.remove(&Occasion::Enqueued(head));
    }
}

/// The one write that a pause allows. Gives the addresses of those that it took out.
pub(crate) fn dequeue_all(engine: &Engine, repo: &Repository) -> Result<Vec<String>> {
    let (store, mut taken_out) = (engine.store()?, Vec::new());
    for proposal in store.open_proposals(repo.id)? {
        let landing = proposal.pull.as_ref().filter(|record| record.landing.is_some());
        let (Some(pull), Some(connection)) = (landing.and_then(|it| it.link.as_ref()), &repo.forge)
        else {
            continue;
        };
        let link = Link::to(engine, &repo.identity, &connection.address)?;
        // One that has been merged keeps its record, which shows that no person merged it.
        if !link.forge().is_enqueued(pull.number)? {
            continue;
        }
        link.forge().dequeue(pull.number)?;
        taken_out.push(pull.url.clone());
        store.write(|store| {
            let Some(fresh) = store.proposal(proposal.id)? else { return Ok(()) };
            let mut changed: Proposal = fresh.record.clone();
            changed.pull.iter_mut().for_each(forget_the_landing);
            let paused = event(&Actor::engine(), EventKind::Paused, "taken out of the merge queue");
            store.swap(&fresh, changed, &paused).map(drop)
        })?;
    }
    Ok(taken_out)
}
