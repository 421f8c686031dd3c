//! Putting each standing insight to the policy, for each developer.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{Insight, Notice, Reaction, Reader, Scrutiny, Signal, Why, decide};
use driveby_core::{InsightId, Timestamp};
use driveby_store::Transaction;
use driveby_watch::signals::{MOST_SETTLES, time_to_mend};

use super::sceptic::Sceptic;
use super::{Person, Round};
use crate::Result;

#[derive(Default)]
struct Judged {
    /// How many have become notifications or questions.
    raised: u32,
    /// Those that only the sceptic's verdict keeps from that, and that it can read here and now.
    awaited: BTreeSet<InsightId>,
}

impl Round<'_> {
    /// Gives the insights that await the sceptic.
    pub(super) fn judge(
        &mut self,
        audience: &[Person],
        sceptic: Sceptic,
    ) -> Result<BTreeSet<InsightId>> {
        let judged = self.store.write(|store| -> Result<Judged> {
            let (mut insights, mut all) =
                (store.standing_insights(self.repo.id)?, Judged::default());
            insights.retain(|it| self.is_as_it_was_left(it));
            for person in audience {
                let theirs = self.judge_for(store, person, &insights, sceptic)?;
                all.raised +=
                    if person.developer == self.scene.developer { theirs.raised } else { 0 };
                all.awaited.extend(theirs.awaited);
            }
            Ok(all)
        })?;
        self.watched.raised += judged.raised;
        Ok(judged.awaited)
    }

    fn judge_for(
        &self,
        store: &Transaction<'_>,
        person: &Person,
        all: &[Insight],
        sceptic: Sceptic,
    ) -> Result<Judged> {
        let Person { developer, context, .. } = person;
        let notices = store.standing_notices(self.repo.id, developer)?;
        let mut notices: BTreeMap<_, _> = notices.into_iter().map(|it| (it.insight, it)).collect();
        let mut open = Vec::new();
        for insight in all.iter().filter(|it| person.watches || person.pull_for(&it.seen).is_some())
        {
            match notices.remove(&insight.id) {
                Some(notice) if notice.raised_at().is_some() && !is_outgrown(&notice, insight) => {
                    self.follow_up(store, person, notice, insight)?
                }
                Some(_) if insight.finding.is_some() && !insight.seen.is_critical_advisory() => {}
                earlier => open.push((insight, earlier)),
            }
        }
        if open.is_empty() {
            return Ok(Judged::default());
        }

        let settling = self.settling(open.iter().map(|(insight, _)| *insight))?;
        let mut reactions = BTreeMap::<Signal, Vec<Reaction>>::new();
        for (signal, reaction) in store.reactions(developer)? {
            reactions.entry(signal).or_default().push(reaction);
        }
        let judged = |insight: &Insight, earlier: Option<&Notice>, has_budget_left| {
            let decide = |reactions, has_dismissed_it, scrutiny| {
                let is_too_soon = settling.contains(&insight.id);
                let reader = Reader {
                    developer,
                    context,
                    reactions,
                    has_dismissed_it,
                    has_budget_left,
                    is_too_soon,
                    scrutiny,
                };
                decide(&insight.seen, insight.first_evidence, &reader)
            };
            let learned = reactions.get(&insight.seen.signal).map_or(&[][..], Vec::as_slice);
            let scrutiny = sceptic.scrutiny(insight, self.now);
            let decision = decide(learned, earlier.is_some_and(Notice::is_dismissed), scrutiny);
            // What feedback has silenced is never read, and without feedback it would have been.
            let is_unread = scrutiny == Scrutiny::Awaited && decision.why != Why::AwaitsTheSceptic;
            let scrutiny = if is_unread { Scrutiny::Upheld } else { scrutiny };
            // What it would have said, it would not have taken back.
            let said = earlier.map(|it| it.frozen).filter(|action| action.interrupts());
            let frozen = said.unwrap_or_else(|| decide(&[], false, scrutiny).action);
            let is_unchanged =
                |it: &&Notice| (it.decision.action, it.frozen) == (decision.action, frozen);
            // What they made of a lesser advisory does not silence a critical one.
            let earlier_stands = earlier.filter(|it| !is_outgrown(it, insight));
            let unchanged = earlier_stands.filter(is_unchanged);
            Notice {
                insight: insight.id,
                developer: developer.clone(),
                decision,
                frozen,
                decided_at: unchanged.map_or(self.now, |it| it.decided_at),
                after_feedback: unchanged.map_or(!reactions.is_empty(), |it| it.after_feedback),
                told: BTreeSet::new(),
                first_told_at: None,
                reaction: earlier_stands.and_then(|it| it.reaction),
                snoozed_until: earlier_stands.and_then(|it| it.snoozed_until),
                lapsed: None,
            }
        };

        let mut hopefuls: Vec<_> = (open.iter())
            .map(|(insight, earlier)| (judged(insight, earlier.as_ref(), true), *insight, earlier))
            .collect();
        hopefuls.sort_by(|(a, ..), (b, ..)| a.rank(b));
        let tightened = self.scene.project.config.watch.daily_budget;
        let budget = self.config.daily_budget.min(tightened.unwrap_or(u32::MAX));
        let spent = store.raised_around(developer, self.now)?;
        let (mut raised, mut awaited) = (0, BTreeSet::new());
        for (hopeful, insight, earlier) in hopefuls {
            let kept_free = if sceptic == Sceptic::YetToRead { awaited.len() as u32 } else { 0 };
            let notice = if spent + raised + kept_free < budget {
                hopeful
            } else {
                judged(insight, earlier.as_ref(), false)
            };
            raised += u32::from(notice.raised_at().is_some());
            if notice.decision.why == Why::AwaitsTheSceptic && self.may_have_read(insight) {
                awaited.insert(insight.id);
            }
            if earlier.as_ref() != Some(&notice) {
                store.save_notice(&notice)?;
            }
        }
        Ok(Judged { raised, awaited })
    }

    /// People often finish in their next commit, so `run` holds back what a commit missed until the
    /// default branch has rested, or the insight has stood, for its time to mend.
    fn settling<'a>(&self, open: impl Iterator<Item = &'a Insight>) -> Result<BTreeSet<InsightId>> {
        let (repo, head) = (self.scene.project.repo(), self.scene.project.head());
        let settle = i64::from(self.config.settle.0);
        let is_within = |span, at: Timestamp| (0..span).contains(&self.now.0.saturating_sub(at.0));
        let young =
            open.filter(|it| self.is_scheduled && is_within(settle * MOST_SETTLES, it.noticed_at));
        let spans = young.map(|it| (it, time_to_mend(repo, &it.seen, settle)));
        let mut waiting =
            Vec::from_iter(spans.filter(|(it, span)| is_within(*span, it.noticed_at)));
        if !waiting.is_empty() {
            let moved_at = repo.commit(head)?.committed;
            waiting.retain(|(_, span)| is_within(*span, moved_at));
        }
        Ok(waiting.into_iter().map(|(insight, _)| insight.id).collect())
    }

    /// One that was raised is not decided again. But it may lapse, or turn out to be ignored.
    fn follow_up(
        &self,
        store: &Transaction<'_>,
        Person { developer, context, .. }: &Person,
        earlier: Notice,
        insight: &Insight,
    ) -> Result<()> {
        let later =
            decide(&insight.seen, insight.first_evidence, &Reader::fresh(developer, context));
        let mut notice = earlier.clone();
        notice.reconsider(&later, self.now);
        if let Some(reaction) = notice.inferred(insight, self.now) {
            notice.reaction = Some((reaction, self.now));
        }
        if notice != earlier {
            store.save_notice(&notice)?;
        }
        Ok(())
    }
}

/// Whether it has become a critical advisory since it was decided.
fn is_outgrown(notice: &Notice, insight: &Insight) -> bool {
    insight.seen.is_critical_advisory() && notice.decision.why != Why::CriticalAdvisory
}
