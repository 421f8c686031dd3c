//! Whether a piece of text imports a file that is gone.

use driveby_core::insight::Confidence;
use driveby_core::{ReadError, RepoPath, Tree};

use super::removal::Removal;
use super::statement::loads;
use crate::signals::role::Role;
use crate::signals::text::Source;

/// `token` as the name of a module: `pkg.old` or `./old`.
pub(super) fn confidence(
    removal: &Removal,
    source: &Source,
    (line, token): (&str, &str),
    tree: &dyn Tree,
) -> Result<Option<Confidence>, ReadError> {
    let imports = loads(line, token);
    let module = removal.from.as_str().rsplit_once('.').map(|(module, _)| module);
    let Some(module) = module.filter(|_| imports && removal.module().is_some()) else {
        return Ok(None);
    };
    let is_python = removal.from.extension() == Some("py");
    let is_meant = if !is_python {
        token.starts_with('.')
            && RepoPath::resolve(source.path.parent().as_ref(), token)
                .is_some_and(|it| it.as_str() == module)
    } else if let Some(sibling) = token.strip_prefix('.') {
        RepoPath::resolve(source.path.parent().as_ref(), &sibling.replace('.', "/"))
            .is_some_and(|it| it.as_str() == module)
    } else {
        let written = token.replace('.', "/");
        let is_whole = [module, module.trim_start_matches("src/")].contains(&written.as_str());
        // The package of an example or a test is named as anybody's own would be.
        let is_in_reach = |root: &str| {
            !matches!(Role::of(&removal.from), Role::Example | Role::Test)
                || source.path.as_str().starts_with(root)
        };
        let root = module.strip_suffix(&format!("/{written}"));
        is_whole || written.contains('/') && root.is_some_and(is_in_reach)
    };
    if !is_meant {
        return Ok(None);
    }
    // It may have become a package, changed its extension, or moved to another source root.
    let tail =
        if is_python { token.trim_start_matches('.').replace('.', "/") } else { module.into() };
    let is_there = tree.files()?.iter().any(|file| {
        let stem = file.path.as_str().rsplit_once('.').map_or("", |(stem, _)| stem);
        let stem = stem.trim_end_matches("/__init__").trim_end_matches("/index");
        stem.strip_suffix(&tail)
            .is_some_and(|root| root.is_empty() || root == "src/" || root == "lib/")
            || stem == module
    });
    // It moved along with its importer, or to where that finds it.
    let new_root =
        removal.successor.as_ref().and_then(|it| it.strip_suffix(&format!("/{tail}.py")));
    let is_there = is_there
        || new_root.is_some_and(|root| source.path.as_str().starts_with(&format!("{root}/")));
    Ok((!is_there).then_some(Confidence::Likely))
}
