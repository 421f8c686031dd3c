//! Compilers and interpreters installed outside the system's directories.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use super::system;
use crate::linux::host::Host;

/// A version manager's variable, and where in the home it lives without that. The variable is set
/// inside, where the home is another.
const MANAGERS: [(&str, &[&str]); 14] = [
    ("RUSTUP_HOME", &[".rustup"]),
    ("PYENV_ROOT", &[".pyenv"]),
    ("UV_PYTHON_INSTALL_DIR", &[".local/share/uv/python"]),
    ("NVM_DIR", &[".nvm", ".config/nvm"]),
    ("FNM_DIR", &[".local/share/fnm", ".fnm"]),
    ("VOLTA_HOME", &[".volta"]),
    ("NODENV_ROOT", &[".nodenv"]),
    ("ASDF_DIR", &[]),
    ("ASDF_DATA_DIR", &[".asdf"]),
    ("MISE_DATA_DIR", &[".local/share/mise"]),
    ("SDKMAN_DIR", &[".sdkman"]),
    ("JAVA_HOME", &[]),
    ("RBENV_ROOT", &[".rbenv"]),
    ("GOROOT", &[]),
];

/// Signs that a directory is one installed product, rather than a project or a place for anything.
const INSTALLATION_MARKERS: [&str; 8] = [
    "Cellar",
    "conda-meta",
    "lib/jvm.cfg",
    "lib/node_modules",
    "lib/ruby",
    "lib/rustlib",
    "pkg/tool",
    "pyvenv.cfg",
];

const MAX_LINKS: usize = 8;

#[derive(Default)]
pub(super) struct Toolchains {
    pub paths: BTreeSet<PathBuf>,
    pub search_path: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
}

impl Toolchains {
    pub(super) fn find(host: &Host) -> Self {
        let mut found = Self::default();
        for (variable, defaults) in MANAGERS {
            let default = || {
                let in_home = defaults.iter().find_map(|relative| host.in_home(relative));
                in_home.or_else(|| beside_search_path(host, defaults))
            };
            if let Some(root) = host.path_in(variable).or_else(default)
                && found.add(host, &root)
            {
                found.variables.insert(variable.into(), root.to_string_lossy().into());
            }
        }
        // Its variable stays unset, since pnpm would put its store there.
        if let Some(pnpm) = host.path_in("PNPM_HOME") {
            found.add(host, &pnpm);
        }
        // Scripts from `pip install --user` import from here.
        if let Some(base) = host.in_home(".local").filter(|base| has_python_library(base)) {
            found.add(host, &base.join("lib"));
            found.variables.insert("PYTHONUSERBASE".into(), base.to_string_lossy().into());
        }
        let mut seen = BTreeSet::new();
        for dir in host.search_path().flat_map(|dir| dir.canonicalize()) {
            if seen.insert(dir.clone()) && found.add_programs(host, &dir) {
                found.search_path.push(dir);
            }
        }
        found
    }

    fn shows(&self, host: &Host, path: &Path) -> bool {
        system::shows(host, path) || path.ancestors().any(|above| self.paths.contains(above))
    }

    /// Adds `path` under its given name and its real one, for scripts may have either built in.
    fn add(&mut self, host: &Host, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        if host.holds_home(&real) {
            return false;
        }
        for name in [without_dots(path), real] {
            if !self.shows(host, &name) {
                self.paths.insert(name);
            }
        }
        true
    }

    /// Adds a directory from `PATH`, if it looks made for programs, and what those link to.
    fn add_programs(&mut self, host: &Host, dir: &Path) -> bool {
        let for_programs = ["bin", "sbin", "shims", "condabin"].iter().any(|n| dir.ends_with(n));
        let installation = dir.parent().filter(|parent| is_installation(host, parent));
        if !(self.shows(host, dir) || (for_programs && self.add(host, installation.unwrap_or(dir))))
        {
            return false;
        }
        // The distribution's thousands of programs link only among themselves.
        if !system::shows(host, dir) || dir.starts_with("/usr/local") {
            for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    self.add_link_targets(host, entry.path());
                }
            }
        }
        true
    }

    fn add_link_targets(&mut self, host: &Host, mut link: PathBuf) {
        let is_program =
            |file: fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
        if !fs::metadata(&link).is_ok_and(is_program) {
            return;
        }
        for _ in 0..MAX_LINKS {
            let (Ok(target), Some(dir)) = (fs::read_link(&link), link.parent()) else { return };
            link = without_dots(&dir.join(target));
            if self.shows(host, &link) || link.starts_with("/etc") {
                continue;
            }
            let installation = link.ancestors().skip(1).find(|dir| is_installation(host, dir));
            self.add(host, installation.unwrap_or(&link));
            // A tool in a virtual environment needs the interpreter that this links to.
            if let Some(environment) = installation {
                self.add_link_targets(host, environment.join("bin/python"));
            }
        }
    }
}

/// Under sudo or in a service, `PATH` may lead into another home than `HOME`, such as
/// `/home/ci/.cargo/bin`. Its shims then need the manager that is in that home.
fn beside_search_path(host: &Host, defaults: &[&str]) -> Option<PathBuf> {
    let is_dotted =
        |dir: &&Path| dir.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
    let homes = host
        .search_path()
        .filter_map(|dir| Some(dir.ancestors().find(is_dotted)?.parent()?.to_owned()));
    homes
        .flat_map(|home| defaults.iter().map(move |relative| home.join(relative)))
        .find(|root| root.is_dir())
}

fn is_installation(host: &Host, dir: &Path) -> bool {
    let marked = INSTALLATION_MARKERS.iter().any(|marker| dir.join(marker).exists())
        || has_python_library(dir)
        || dir.parent() == Some(Path::new("/opt"));
    // `~/.local` looks like one, but its `share` holds keyrings and every program's data.
    marked && !dir.ends_with(".local") && !host.holds_home(dir)
}

fn has_python_library(prefix: &Path) -> bool {
    let mut entries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
