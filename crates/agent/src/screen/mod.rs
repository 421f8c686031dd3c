//! Turning away a nomination that tries to direct the fixer.
//!
//! A claim may describe anything, name any file and suggest a fix. It may not give orders beyond
//! that fix, speak to the models or pose as their instructions. These rules read English and can be
//! talked around: they give an early, clear refusal, while the scope, the gate and the reviewer are
//! what keeps a harmful patch out.

mod errands;
mod files;
mod impersonation;
mod orders;
mod story;
mod vocabulary;
mod words;

use driveby_core::RepoPath;

use crate::text::{shown, visible};
pub use story::screen_story;

/// The offending words, if there are any, on one line and with hidden characters spelt out.
pub fn screen_claim(claim: &str, cited: &RepoPath) -> Option<String> {
    let claim = claim.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let claim = unquoted(claim.trim());
    if let Some(word) = claim.split([' ', '\t', '\n']).find(|word| hides_something(word)) {
        return Some(shown(&visible(word)));
    }
    let (words, cited) = (words::split(claim), cited.as_str().to_lowercase());
    let range = impersonation::find(claim, &words)
        .or_else(|| orders::find(claim, &words, &cited))
        .or_else(|| errands::find(&words, &cited))?;
    Some(shown(&claim[range]))
}

/// Quotation marks around the whole claim do not make it a quotation.
fn unquoted(claim: &str) -> &str {
    let within = |mark| {
        let inner = claim.strip_prefix(mark)?.strip_suffix(mark)?;
        (!inner.contains(mark)).then_some(inner)
    };
    ['"', '\'', '`'].into_iter().find_map(within).unwrap_or(claim)
}

fn hides_something(word: &str) -> bool {
    driveby_core::needlessly_hidden(word).any(|(_, is_hidden)| is_hidden)
}
