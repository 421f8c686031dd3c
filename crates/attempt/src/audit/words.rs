//! What has to be taken on a worker's word: redacted, bounded, and of a form that can be true.

use driveby_core::{AgentRun, Digest, Hold, Proof, Role, Tokens, Verified};

use super::{Flaw, Terms, require};
use crate::Setback;

const WHY_BYTES: usize = 4 << 10;
const OUTPUT_BYTES: usize = 20 << 10;
const TRANSCRIPT_BYTES: usize = 1 << 20;
const NAME_BYTES: usize = 100;
/// Read past a bound, so that a secret which lies across it is still recognised.
const OVERLAP_BYTES: usize = 16 << 10;

fn bounded(text: &str, most: usize) -> String {
    let mut text = driveby_spool::redact(&text[..text.floor_char_boundary(most + OVERLAP_BYTES)]);
    text.truncate(text.floor_char_boundary(most));
    text
}

pub(super) fn why(text: &str) -> String {
    bounded(text, WHY_BYTES)
}

pub(super) fn output(text: &str) -> String {
    bounded(text, OUTPUT_BYTES)
}

pub(super) fn transcript(text: &str) -> String {
    bounded(text, TRANSCRIPT_BYTES)
}

/// It goes into a commit's message, where a line of its own could pass for a trailer.
fn name(text: &str) -> String {
    bounded(text, NAME_BYTES).replace(char::is_control, " ")
}

/// A sensitive hold is left as it is, since it is made anew from its patch.
pub(super) fn tidy(setback: &mut Setback) {
    let (short, long): (Vec<&mut String>, Option<&mut String>) = match setback {
        Setback::Gone { why } => (vec![why], None),
        Setback::Bounced { why, advice, output } => {
            ([why].into_iter().chain(advice).collect(), output.as_mut())
        }
        Setback::Refused { why, diff } | Setback::Struck { why, diff } => (vec![why], Some(diff)),
        Setback::Failed { why, output } => (vec![why], output.as_mut()),
        Setback::Held { hold, output, proof } => {
            let short = match hold {
                Hold::Sensitive { .. } => return,
                Hold::CannotRun { why, remedy } => vec![why, remedy],
                Hold::NoFix { why }
                | Hold::ForAPerson { why, .. }
                | Hold::OutOfAttempts { why }
                | Hold::NoVerdict { why } => vec![why],
            };
            // A proof without its patch cannot be checked, so its diff is kept only to be read.
            *output = output.take().or(proof.take().map(|proof| proof.diff));
            (short, output.as_mut())
        }
    };
    short.into_iter().for_each(|text| *text = why(text));
    long.into_iter().for_each(|text| *text = output(text));
}

pub(super) fn digest(digest: &Digest) -> Result<(), Flaw> {
    let text = digest.as_str();
    require(text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit()), "a digest is none")
}

pub(super) fn agent_run(terms: &Terms<'_>, role: Role, run: &AgentRun) -> Result<AgentRun, Flaw> {
    let is_ordered = run.role == role && terms.roles.contains(&role);
    require(is_ordered, &format!("it names a {} that it was not to use", role.name()))?;
    digest(&run.prompt_digest)?;
    let capped = |count: u64| count.min(terms.spec.tokens.saturating_mul(2));
    Ok(AgentRun {
        role,
        harness: name(&run.harness),
        harness_version: run.harness_version.as_deref().map(name),
        model: run.model.as_deref().map(name),
        prompt_digest: run.prompt_digest.clone(),
        tokens: Tokens { input: capped(run.tokens.input), output: capped(run.tokens.output) },
    })
}

/// The GO for a fix that is to be proposed. There is one exactly where a reviewer was ordered.
pub(super) fn review(terms: &Terms<'_>, proof: &Proof) -> Result<Option<AgentRun>, Flaw> {
    let is_left_out = proof.review.is_none() && terms.roles.contains(&Role::Reviewer);
    require(!is_left_out, "a fix has not been reviewed")?;
    proof.review.as_ref().map(|run| agent_run(terms, Role::Reviewer, run)).transpose()
}

pub(super) fn verified(terms: &Terms<'_>, proof: &Proof) -> Result<Verified, Flaw> {
    let fits = terms.spec.verify.is_none() == (proof.verify == Verified::NotConfigured);
    require(fits, "its account of `verify` does not fit the repository's config")?;
    Ok(proof.verify)
}
