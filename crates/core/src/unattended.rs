//! Which fixes could ever land without a person.

use crate::{Check, Class, Judgement, Verdict};

/// The conditions that lie in the fix itself. Its class must have earned it as well, and the
/// operator, the reviewer and the forge must all agree.
///
/// A free-form check can demand any text of the fixer, so its fix always goes to a person.
pub fn may_land_unattended(check: &Check, gate: &Judgement) -> bool {
    !matches!(check, Check::FreeForm(_))
        && gate.verdict == Verdict::Inert
        && Class::CAN_GRADUATE.contains(&gate.class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_inert_typo_or_link_fix_with_a_named_check_may_land() {
        let gate = |verdict, class| Judgement { verdict, class, reasons: vec![], releasable: true };
        let (named, free_form) = (Check::Named("a".into()), Check::FreeForm("a".into()));
        assert!(may_land_unattended(&named, &gate(Verdict::Inert, Class::DeadLink)));
        assert!(!may_land_unattended(&free_form, &gate(Verdict::Inert, Class::Typo)));
        assert!(!may_land_unattended(&named, &gate(Verdict::Review, Class::Typo)));
        assert!(!may_land_unattended(&named, &gate(Verdict::Inert, Class::Docs)));
    }
}
