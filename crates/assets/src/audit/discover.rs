//! Finding the files that may be assets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use driveby_core::RepoPath;
use ignore::{DirEntry, WalkBuilder};

use crate::worktree::Presence;
use crate::{HookConfig, Worktree};

/// An agent loads what is in these, whether or not git ignores it.
const AGENT_DIRECTORIES: [&str; 3] = [".claude", ".codex", ".agents"];
const NEVER_ENTERED: [&str; 6] =
    [".git", ".improve", "node_modules", ".venv", "site-packages", "__pycache__"];
/// Where to look for the hook that runs a script, from each directory above it.
const USUAL_CONFIGS: [&str; 7] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude-plugin/plugin.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    "hooks/hooks.json",
    "hooks.json",
];

#[derive(Default)]
pub(super) struct Files {
    pub skills: BTreeSet<RepoPath>,
    pub configs: BTreeSet<RepoPath>,
    pub scripts: BTreeSet<RepoPath>,
    pub notices: Vec<String>,
}

impl Files {
    /// What is named in `paths` is taken even if git ignores it, and with it come the skills beside
    /// it and the configs above it, which some rules need.
    pub(super) fn find(tree: &Worktree, paths: &[RepoPath]) -> Self {
        let mut files = Self::default();
        let mut walked = Vec::new();
        if paths.is_empty() {
            walked = files.walk(tree, tree.root().into());
        }
        for path in paths {
            match tree.presence(path) {
                Presence::Directory => {
                    walked.extend(files.walk(tree, tree.root().join(path.as_str())))
                }
                _ if is_skill(path) || HookConfig::is_named(path) => walked.push(path.clone()),
                _ => _ = files.scripts.insert(path.clone()),
            }
            walked.extend(surroundings(tree, path));
        }
        walked.retain(|path| !is_drivebys(path));
        files.skills.extend(walked.iter().filter(|path| is_skill(path)).cloned());
        files.configs.extend(walked.iter().filter(|path| HookConfig::is_named(path)).cloned());
        let skill_dirs: BTreeSet<_> = files.skills.iter().filter_map(RepoPath::parent).collect();
        let hook_dirs: BTreeSet<_> = files.configs.iter().filter_map(hooks_directory).collect();
        files.scripts.extend(walked.into_iter().filter(|path| {
            let is_below = |dirs: &BTreeSet<RepoPath>| {
                path.ancestors().flatten().any(|dir| dirs.contains(&dir))
            };
            let is_source = matches!(path.extension(), Some("sh" | "bash" | "py"));
            let is_in_scripts = path.segments().rev().skip(1).any(|name| name == "scripts");
            let may_have_a_shebang =
                matches!(path.extension(), None | Some("js" | "mjs" | "cjs" | "zsh"));
            (is_source || may_have_a_shebang) && (is_in_scripts || is_below(&hook_dirs))
                || is_source && is_below(&skill_dirs)
        }));
        files
    }

    fn walk(&mut self, tree: &Worktree, start: PathBuf) -> Vec<RepoPath> {
        let is_repository = tree.root().join(".git").exists();
        let (mut found, mut starts) = (Vec::new(), vec![start]);
        while let Some(start) = starts.pop() {
            let below_root = start.strip_prefix(tree.root()).unwrap_or(&start);
            let is_agents =
                below_root.iter().any(|name| AGENT_DIRECTORIES.iter().any(|dir| name == *dir));
            let mut walk = WalkBuilder::new(&start);
            walk.standard_filters(false).require_git(is_repository).parents(is_repository);
            walk.git_ignore(!is_agents).git_exclude(!is_agents).filter_entry(is_entered);
            for entry in walk.build() {
                match entry {
                    Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                        let dirs = AGENT_DIRECTORIES.iter().map(|name| entry.path().join(name));
                        starts.extend(
                            dirs.filter(|dir| dir.symlink_metadata().is_ok_and(|it| it.is_dir())),
                        );
                    }
                    Ok(entry) => found.extend(self.file(tree, &entry, is_agents)),
                    Err(error) if error.is_io() => self.notices.push(format!("Not read: {error}")),
                    // git, too, goes on past a bad line in an ignore file.
                    Err(_) => {}
                }
            }
        }
        found
    }

    fn file(&mut self, tree: &Worktree, entry: &DirEntry, is_agents: bool) -> Option<RepoPath> {
        let path = RepoPath::new(entry.path().strip_prefix(tree.root()).ok()?.to_str()?).ok()?;
        if !entry.path_is_symlink() {
            return entry.file_type()?.is_file().then_some(path);
        }
        let is_named = is_skill(&path) || HookConfig::is_named(&path);
        match tree.presence(&path) {
            Presence::Foreign if is_agents || is_named => {
                self.notices.push(format!("Not read: {path} is a link to nothing inside the tree"));
                None
            }
            // A file of the same name is audited where it really is.
            Presence::File { .. } if is_named => (entry.path().canonicalize().ok()?.file_name()?
                != entry.file_name())
            .then_some(path),
            _ => None,
        }
    }
}

fn is_entered(entry: &DirEntry) -> bool {
    let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
    let is = |name: &&str| entry.file_name() == *name;
    let has_its_own_walk = is_dir && AGENT_DIRECTORIES.iter().any(is);
    !has_its_own_walk
        && !NEVER_ENTERED.iter().any(is)
        && !entry.path().ends_with(Path::new(".claude/worktrees"))
}

fn is_skill(path: &RepoPath) -> bool {
    // A page named `skill.md` among other documents is no skill.
    path.file_name() == "SKILL.md"
        || path.file_name().eq_ignore_ascii_case("SKILL.md")
            && path.segments().rev().skip(2).take(2).any(|name| name == "skills")
}

fn is_drivebys(path: &RepoPath) -> bool {
    path.segments().zip(path.segments().skip(1)).any(|pair| pair == ("skills", "driveby"))
}

/// `hooks/` itself, or the one beside the config.
fn hooks_directory(config: &RepoPath) -> Option<RepoPath> {
    let dir = config.parent()?;
    if dir.file_name() == "hooks" { Some(dir) } else { RepoPath::resolve(Some(&dir), "hooks") }
}

fn surroundings(tree: &Worktree, path: &RepoPath) -> Vec<RepoPath> {
    let mut near: Vec<_> = path
        .ancestors()
        .flat_map(|dir| USUAL_CONFIGS.map(|config| RepoPath::resolve(dir.as_ref(), config)))
        .flatten()
        .collect();
    let skill = if is_skill(path) { path.parent() } else { Some(path.clone()) };
    if let Some(skill) = skill.filter(|dir| tree.holds(Some(dir), "SKILL.md")) {
        let shelf = skill.parent();
        let listing = tree.root().join(shelf.as_ref().map_or("", RepoPath::as_str)).read_dir();
        let dirs = listing
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        near.extend(dirs.filter_map(|dir| {
            RepoPath::resolve(shelf.as_ref(), &format!("{}/SKILL.md", dir.file_name().to_str()?))
        }));
    }
    near.retain(|path| matches!(tree.presence(path), Presence::File { .. }));
    near
}
