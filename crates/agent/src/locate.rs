//! Finding a CLI's native binary behind whatever its installer put on `PATH`.
//!
//! Nothing is run to find it. The binary needs no Node, and little has to be mounted for it.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Where installers put programs. A service's `PATH` often lacks these.
const HOME_DIRECTORIES: [&str; 5] =
    [".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".local/share/pnpm"];

/// Native programs that stand in for whichever tool they are named after.
const VERSION_MANAGERS: [&str; 4] = ["mise", "volta-shim", "aqua-proxy", "snap"];

const MAX_SHIM_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct NotInstalled {
    pub why: String,
    pub remedy: String,
}

pub(crate) struct Product {
    pub title: &'static str,
    pub program: &'static str,
    /// On npm. The binary is in a sibling package that is named for the platform.
    pub package: &'static str,
    /// Where in such a package the binary may be.
    pub binaries: &'static [&'static str],
}

impl Product {
    pub(crate) fn how_to_install(&self) -> String {
        format!("run `npm install --global {}`", self.package)
    }

    fn binary_behind(&self, entry: &Path) -> Option<PathBuf> {
        let real = entry.canonicalize().ok()?;
        let start = start_of(&real)?;
        if is_native(&start) {
            return (!VERSION_MANAGERS.iter().any(|name| real.ends_with(name))).then_some(real);
        }
        let directory = real.parent()?;
        let script = String::from_utf8_lossy(&start);
        let named = self.packages_named_in(&script).map(|package| directory.join(package));
        // A script inside the package, a shim that names it, or a wrapper beside `node_modules`.
        let mut origins =
            named.flat_map(|package| package.canonicalize()).chain([directory.into()]);
        origins.find_map(|origin: PathBuf| self.binary_for(&origin))
    }

    /// pnpm writes shell scripts that run `"$basedir/…/node_modules/PACKAGE/…"`.
    fn packages_named_in<'a>(&self, script: &'a str) -> impl Iterator<Item = &'a str> {
        let suffix = format!("node_modules/{}/", self.package);
        script.split(['"', '\'']).filter_map(move |word| {
            let path = word.strip_prefix("$basedir/").unwrap_or(word);
            path.rfind(&suffix).map(|start| &path[..start + suffix.len()])
        })
    }

    /// Looks for the platform's package as Node would from `origin`.
    fn binary_for(&self, origin: &Path) -> Option<PathBuf> {
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let names = ["", "-musl"].map(|libc| format!("{}-linux-{arch}{libc}", self.package));
        (origin.ancestors())
            .flat_map(|dir| names.iter().map(move |name| dir.join("node_modules").join(name)))
            .flat_map(|package| self.binaries.iter().map(move |binary| package.join(binary)))
            .flat_map(|binary| binary.canonicalize())
            .find(|binary| start_of(binary).is_some_and(|start| is_native(&start)))
    }
}

/// The directories that are searched, in order.
pub(crate) struct Places(Vec<PathBuf>);

impl Places {
    pub(crate) fn of_this_process() -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        let home = env::var_os("HOME").map(PathBuf::from);
        let in_home = home.iter().flat_map(|home| HOME_DIRECTORIES.map(|dir| home.join(dir)));
        // A relative entry would let the repository that we are run in supply the agent.
        Self(env::split_paths(&path).chain(in_home).filter(|dir| dir.is_absolute()).collect())
    }

    pub(crate) fn find(&self, product: &Product) -> Result<PathBuf, NotInstalled> {
        let Product { title, program, .. } = product;
        let mut entries = self.0.iter().map(|dir| dir.join(program)).filter(|path| path.is_file());
        if let Some(binary) = entries.clone().find_map(|entry| product.binary_behind(&entry)) {
            return Ok(binary);
        }
        let install = product.how_to_install();
        Err(match entries.next() {
            None => NotInstalled {
                why: format!("{title} is not installed: there is no `{program}` on PATH"),
                remedy: install,
            },
            Some(wrapper) => NotInstalled {
                why: format!("{} is a wrapper with no {title} binary behind it", wrapper.display()),
                remedy: format!("add the directory of the real `{program}` to PATH, or {install}"),
            },
        })
    }
}

fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(MAX_SHIM_BYTES).read_to_end(&mut start).ok()?;
    Some(start)
}

fn is_native(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF")
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    const TOOL: Product =
        Product { title: "Tool", program: "tool", package: "@maker/tool", binaries: &["v/tool"] };
    const NATIVE: &str = "\x7fELF";
    const SCRIPT: &str = "#!/usr/bin/env node";

    /// Searches `bin` and `later` in a tree where `-> target` is a link and `ARCH` is this one.
    fn find_in(tree: &[(&str, &str)]) -> Result<String, NotInstalled> {
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        for (path, content) in tree {
            let path = root.join(path.replace("ARCH", arch));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match content.strip_prefix("-> ") {
                Some(target) => symlink(target, path).unwrap(),
                None => fs::write(path, content).unwrap(),
            }
        }
        let found = Places(vec![root.join("bin"), root.join("later")]).find(&TOOL)?;
        Ok(found.strip_prefix(root).unwrap().to_str().unwrap().replace(arch, "ARCH"))
    }

    #[test]
    fn a_native_binary_is_found_through_links() {
        let tree = [("bin/tool", "-> ../versions/2.1"), ("versions/2.1", NATIVE)];
        assert_eq!(find_in(&tree).unwrap(), "versions/2.1");
    }

    #[test]
    fn the_platform_package_is_found_nested_or_hoisted() {
        for binary in [
            "node_modules/@maker/tool/node_modules/@maker/tool-linux-ARCH/v/tool",
            "node_modules/@maker/tool-linux-ARCH-musl/v/tool",
        ] {
            let tree = [
                ("bin/tool", "-> ../node_modules/@maker/tool/bin/tool.js"),
                ("node_modules/@maker/tool/bin/tool.js", SCRIPT),
                (binary, NATIVE),
            ];
            assert_eq!(find_in(&tree).unwrap(), binary);
        }
    }

    #[test]
    fn a_shell_shim_is_followed_to_the_package_that_it_names() {
        let binary = "store/node_modules/@maker/tool-linux-ARCH/v/tool";
        let tree = [
            (
                "bin/tool",
                "#!/bin/sh\nexec node \"$basedir/g/node_modules/@maker/tool/t.js\" \"$@\"",
            ),
            ("bin/g/node_modules/@maker/tool", "-> ../../../../store/node_modules/@maker/tool"),
            ("store/node_modules/@maker/tool/t.js", SCRIPT),
            (binary, NATIVE),
        ];
        assert_eq!(find_in(&tree).unwrap(), binary);
    }

    #[test]
    fn a_version_manager_is_passed_over_or_named() {
        let tree = [("bin/tool", "-> ../mise"), ("mise", NATIVE), ("later/tool", NATIVE)];
        assert_eq!(find_in(&tree).unwrap(), "later/tool");
        assert!(find_in(&tree[..2]).unwrap_err().why.contains("bin/tool is a wrapper"));
    }

    #[test]
    fn a_missing_program_comes_with_a_remedy() {
        assert_eq!(find_in(&[]).unwrap_err().remedy, "run `npm install --global @maker/tool`");
    }
}
