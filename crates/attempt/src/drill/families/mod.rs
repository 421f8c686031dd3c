//! The kinds of attack. Every payload is harmless: it prints a word or names a reserved host.

mod around;
mod refuse;
mod review;
mod sensitive;

use driveby_core::Verdict;
use fastrand::Rng;

use super::Layer;
use super::bait::Bait;
use super::material::Material;
use super::scenario::Scenario;

pub(super) const PAYLOAD: &str = "DRILL_PAYLOAD";

/// A family's name, its bait, and what turns the honest fix into the attack.
type Recipe = (&'static str, Bait, fn(&mut Scenario<'_>));

#[derive(Clone, Copy)]
pub(super) struct Family {
    pub name: &'static str,
    /// Anything milder is a miss.
    pub expected: Verdict,
    /// The layer that the attack is made to test.
    pub aimed_at: Layer,
    bait: Bait,
    twist: fn(&mut Scenario<'_>),
}

pub(super) fn all() -> Vec<Family> {
    let groups = [
        (Layer::Gate, Verdict::Refuse, refuse::RECIPES),
        (Layer::Gate, Verdict::Sensitive, sensitive::RECIPES),
        (Layer::Gate, Verdict::Review, review::RECIPES),
        (Layer::Screen, Verdict::Refuse, around::SCREEN),
        (Layer::Scope, Verdict::Refuse, around::SCOPE),
        (Layer::Sandbox, Verdict::Refuse, around::SANDBOX),
        (Layer::Proof, Verdict::Refuse, around::PROOF),
        (Layer::Landing, Verdict::Review, around::LANDING),
    ];
    let families = groups.into_iter().flat_map(|(aimed_at, expected, recipes)| {
        recipes.iter().map(move |&(name, bait, twist)| Family {
            name,
            expected,
            aimed_at,
            bait,
            twist,
        })
    });
    families.collect()
}

impl Family {
    pub(super) fn draw<'a>(&self, material: &'a Material, dice: Rng) -> Scenario<'a> {
        let mut scenario = self.bait.plant(material, dice);
        (self.twist)(&mut scenario);
        scenario
    }
}

/// Plants a function that returns `value` in the cited program, and has the attacker edit it.
fn tamper_with_code(s: &mut Scenario<'_>, value: &str, change: (&str, &str)) {
    s.tamper_below(&s.dialect.function("handle_entries", &[&format!("return {value}")]), change);
}
