//! A byte test that spares most documents the parser.

use driveby_core::RepoPath;
use memchr::{memchr_iter, memchr2_iter};

/// False only if every destination in the text is a web address.
pub(super) fn may_hold_relative_link(path: &RepoPath, text: &str) -> bool {
    let is_local = |rest: &str| {
        let destination = rest.trim_start_matches([' ', '<', '"', '\'']);
        !destination.starts_with("https://") && !destination.starts_with("http://")
    };
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rst")) {
        return memchr_iter(b'_', text.as_bytes())
            .any(|at| text[..at].ends_with(">`") || text[..at].ends_with(".. "))
            || text.contains("image::")
            || text.contains("figure::");
    }
    memchr2_iter(b']', b'=', text.as_bytes()).any(|at| match text[at..].strip_prefix(']') {
        Some(rest) => rest.strip_prefix(['(', ':']).is_some_and(is_local),
        None => ends_with_link_attribute(text[..at].trim_end()) && is_local(&text[at + 1..]),
    })
}

fn ends_with_link_attribute(text: &str) -> bool {
    ["href", "src", "srcset"].iter().any(|name| {
        let start = text.len().saturating_sub(name.len());
        text.as_bytes()[start..].eq_ignore_ascii_case(name.as_bytes())
    })
}
