//! This binary, as settings name it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use driveby_core::shell_word;

use super::NAME;
use crate::{Code, Error, Result};

/// An absolute path.
#[derive(Clone, Debug)]
pub(crate) struct Program(pub(super) String);

impl Program {
    /// A link on `PATH` is preferred to its target, since a package manager's upgrade keeps it.
    pub(crate) fn running() -> Result<Self> {
        let real = std::env::current_exe().and_then(|path| path.canonicalize());
        let real = real.map_err(|cause| Error::io("find", Path::new(NAME), &cause))?;
        let link = on_path(NAME).find(|link| link.canonicalize().is_ok_and(|it| it == real));
        let path = link.unwrap_or(real);
        // Claude Code would expand `${NAME}` in a server's command.
        let is_plain = |text: &&str| !text.contains(char::is_control) && !text.contains("${");
        path.to_str().filter(is_plain).map(|text| Self(text.into())).ok_or_else(|| {
            let message = format!("settings cannot hold the path {}", path.display());
            Error::new(Code::Usage, message, "move driveby to a plainer one")
        })
    }

    /// Whether `path` is this binary, or what it was before it moved.
    pub(super) fn goes_by(&self, path: &str) -> bool {
        let name = Path::new(path).file_name();
        name.is_some_and(|name| name == NAME) || name == Path::new(&self.0).file_name()
    }

    pub(super) fn hook_command(&self, agent: &str) -> String {
        format!("{} hook --agent {agent}", bare_or_quoted(&self.0))
    }

    /// A command that does anything besides is the user's.
    pub(super) fn is_hook_command(&self, command: &str) -> bool {
        let Some((word, options)) = command.rsplit_once(" hook") else { return false };
        let agent = options.strip_prefix(" --agent ");
        let path = word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        let path = path.unwrap_or(word).replace(r"'\''", "'");
        (options.is_empty() || agent.is_some_and(|name| bare_or_quoted(name) == name))
            && bare_or_quoted(&path) == word
            && self.goes_by(&path)
    }
}

pub(super) fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let dirs: Vec<_> = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
    dirs.into_iter().filter(|dir| dir.is_absolute()).map(move |dir| dir.join(name)).filter(|path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}

/// Installed hooks are recognised by this very form.
fn bare_or_quoted(word: &str) -> String {
    match word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        true => word.into(),
        false => shell_word(word),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_call_of_the_hook_is_ours() {
        let program = Program("/opt/driveby".into());
        let moved = Program("/it's a hook/driveby".into()).hook_command("codex");
        for ours in [moved.as_str(), "driveby hook", "/old/driveby hook --agent claude-code"] {
            assert!(program.is_hook_command(ours), "{ours}");
        }
        let chained = ["lint && /opt/driveby hook", "driveby hook --agent codex; lint"];
        for theirs in chained.into_iter().chain(["other hook --agent codex", "driveby hooks"]) {
            assert!(!program.is_hook_command(theirs), "{theirs}");
        }
    }
}
