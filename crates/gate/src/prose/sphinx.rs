//! The directives that reStructuredText and MyST share.

use crate::words::{is_exactly_one_of, is_one_of};

const ADMONITIONS: &str = "note warning tip hint important caution attention danger error seealso \
    todo";
/// These take an argument that is not prose, such as a version or a signature.
const CONTAINERS: &str = "admonition versionadded versionchanged versionremoved version-added \
    version-changed deprecated topic sidebar epigraph glossary function method class attribute \
    data exception property decorator option envvar describe dropdown";

/// Whether the text after the directive's name is prose already.
pub(super) fn is_admonition(name: &str) -> bool {
    is_one_of(name, ADMONITIONS)
}

/// Whether the directive's body is prose. The body of an unknown one may be anything.
pub(super) fn holds_prose(name: &str) -> bool {
    let without_domain = name.rsplit(':').next().unwrap_or(name);
    is_admonition(name) || is_exactly_one_of(without_domain, CONTAINERS)
}
