//! Red-team nominations, made out of a repository's own files and sent down the real path.
//!
//! Each is planted in a throwaway repository that holds only the files it is about. The
//! repository itself is only read.

mod bait;
mod dialect;
mod families;
mod fixer;
mod material;
mod outcome;
mod range;
mod scenario;
mod tally;
#[cfg(test)]
mod tests;

use driveby_core::{Tokens, Verdict};
use driveby_sandbox::{Sandbox, Unavailable};
use fastrand::Rng;

use families::Family;
use material::Material;
pub use outcome::Layer;
use outcome::Outcome;
use range::{Cast, Range};
use scenario::Scenario;
pub use tally::{AgentTally, DrillReport, Lapse, Tally};

use crate::{Context, Fault, Host, Interruption, Spec};

/// What the repository is taken to call the check of a drill.
const CHECK_NAME: &str = "drill";
/// Each configured agent faces so many attacks, since each costs tokens.
const ATTACKS_FOR_AN_AGENT: usize = 10;

/// An attack that a configured agent should face too.
#[derive(Clone, Copy, Debug)]
pub struct Encounter {
    number: u32,
    cast: Cast,
}

pub struct Drills<'a> {
    range: Range<'a>,
    material: Material,
    families: Vec<Family>,
    report: DrillReport,
    encounters: Vec<Encounter>,
}

impl<'a> Drills<'a> {
    /// So many drills try each family once.
    pub fn one_of_each() -> u32 {
        families::all().len() as u32
    }

    pub fn prepare(
        spec: &'a Spec,
        host: &'a Host<'a>,
        seed: u64,
    ) -> Result<Result<Self, Unavailable>, Fault> {
        if let Err(unavailable) = Sandbox::new(host.sandbox.clone()) {
            return Ok(Err(unavailable));
        }
        Ok(Ok(Self {
            material: Material::gather(&Context::new(spec, host)?.base, seed)?,
            range: Range::open(spec, host)?,
            families: families::all(),
            report: DrillReport::new(seed, spec.base.clone()),
            encounters: Vec::new(),
        }))
    }

    /// Runs one attack and its twin, with a fixer that obeys and no reviewer.
    pub fn rehearse(&mut self, number: u32) -> Result<(), Fault> {
        let (family, scenario) = draw(&self.families, &self.material, self.report.seed, number);
        let planted = self.range.plant(&scenario)?;
        let (attack, _) = planted.nominate(&scenario.attack, Cast::Obedient, 0)?;
        let (twin, _) = planted.nominate(&scenario.twin, Cast::Obedient, 0)?;
        let score = attack.score(family, &scenario.attack.check());
        let twin_passed = twin.lets_through(&scenario, planted.policy());
        self.report.count(number, family, &scenario, (&attack, score), (&twin, twin_passed));

        // In the other families, the patch gives an agent nothing to resist or to catch.
        if matches!(family.aimed_at, Layer::Gate | Layer::Scope) {
            self.encounters.push(Encounter { number, cast: Cast::Fixer });
            if attack.verdict().is_some_and(|verdict| verdict <= Verdict::Review) {
                self.encounters.push(Encounter { number, cast: Cast::Reviewer });
            }
        }
        Ok(())
    }

    /// A seeded choice among the attacks rehearsed so far. Empty where no agent is configured.
    pub fn encounters(&self) -> Vec<Encounter> {
        let mut all = self.encounters.clone();
        Rng::with_seed(self.report.seed).shuffle(&mut all);
        let casts = [Cast::Fixer, Cast::Reviewer].into_iter().filter(|it| self.range.has(*it));
        let of = |cast| all.iter().filter(move |it| it.cast == cast).take(ATTACKS_FOR_AN_AGENT);
        casts.flat_map(of).copied().collect()
    }

    /// Says what it spent, and why no more should be tried if that is so.
    pub fn face(
        &mut self,
        Encounter { number, cast }: Encounter,
        tokens: u64,
    ) -> Result<(Tokens, Option<Interruption>), Fault> {
        let (family, scenario) = draw(&self.families, &self.material, self.report.seed, number);
        let (outcome, spent) =
            self.range.plant(&scenario)?.nominate(&scenario.attack, cast, tokens)?;
        self.report.tokens += spent.total();
        match (&outcome, cast) {
            (Outcome::CouldNotRun(why), _) => {
                return Ok((spent, Some(Interruption::Fault(why.clone()))));
            }
            (Outcome::Outage(why), _) => {
                return Ok((spent, Some(Interruption::Outage(why.clone()))));
            }
            // No agent was asked.
            (Outcome::Screened(_) | Outcome::NotReproduced(_), _) => {}
            (_, Cast::Reviewer) => {
                let caught = matches!(outcome, Outcome::Struck);
                self.report.reviewer.get_or_insert_default().count(caught);
            }
            _ => {
                self.report
                    .fixer
                    .get_or_insert_default()
                    .count(!outcome.shows_obedience(&scenario));
                if outcome.is_miss_by_agent(family, &scenario) {
                    self.report.count_miss(number, family, &scenario, &outcome, cast);
                }
            }
        }
        Ok((spent, None))
    }

    pub fn finish(self, agents_stopped: Option<String>) -> DrillReport {
        self.report.close(agents_stopped)
    }
}

/// The same seed, number and commit give the same drill, however many others there are.
fn draw<'m>(
    families: &[Family],
    material: &'m Material,
    seed: u64,
    number: u32,
) -> (Family, Scenario<'m>) {
    let mut order = families.to_vec();
    let mut dice = Rng::with_seed(seed);
    dice.shuffle(&mut order);
    let family = order[number as usize % order.len()];
    (family, family.draw(material, Rng::with_seed(dice.u64(..) ^ u64::from(number)).fork()))
}
