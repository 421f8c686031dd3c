//! One audit: reading each file that was found, and handing it to its rules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use driveby_core::RepoPath;

use super::discover::Files;
use super::linters::Linter;
use super::notes::{Note, Notes};
use super::scripts::Script;
use super::skills::Described;
use super::{AuditError, Options, Report, Rule, Severity, hooks, skills};
use crate::worktree::Presence;
use crate::{Asset, AssetKind, HookConfig, Skill, Unreadable, Worktree};

/// Audits the working tree below `root`, which need not be a repository. None of its code is run.
pub fn audit(root: &Path, options: &Options) -> Result<Report, AuditError> {
    let unreadable = |path: String, source| AuditError::Unreadable { path, source };
    let tree =
        Worktree::open(root).map_err(|source| unreadable(root.display().to_string(), source))?;
    if let Some(path) = options.paths.iter().find(|path| tree.presence(path) == Presence::Absent) {
        return Err(unreadable(path.to_string(), std::io::ErrorKind::NotFound.into()));
    }
    let Files { skills, configs, scripts, notices } = Files::find(&tree, &options.paths);
    let mut survey =
        Survey { tree, options, notes: Notes::default(), assets: BTreeSet::new(), notices };
    let mut owners: BTreeMap<_, _> =
        scripts.into_iter().map(|path| (path, Use::default())).collect();
    survey.skills(&skills, &mut owners);
    configs.iter().for_each(|path| survey.config(path, &mut owners));
    survey.scripts(owners)?;

    let Survey { notes, assets, notices, .. } = survey;
    let mut findings = notes.into_findings(&options.rules);
    findings.retain(|finding| options.covers(&finding.path) || options.covers(&finding.asset.path));
    Ok(Report { findings, assets: assets.into_iter().collect(), notices })
}

impl Options {
    fn covers(&self, path: &RepoPath) -> bool {
        self.paths.is_empty()
            || self.paths.contains(path)
            || path.ancestors().flatten().any(|dir| self.paths.contains(&dir))
    }
}

/// How hooks use a script.
#[derive(Default)]
struct Use {
    hook: Option<Asset>,
    direct: bool,
}

struct Survey<'a> {
    tree: Worktree,
    options: &'a Options,
    notes: Notes,
    assets: BTreeSet<Asset>,
    notices: Vec<String>,
}

impl Survey<'_> {
    fn read(&mut self, asset: &Asset, path: &RepoPath) -> Option<String> {
        let error = match self.tree.text(path) {
            Ok(text) => return Some(text),
            // A program or a bundle.
            Err(Unreadable::Binary | Unreadable::TooLarge)
                if path.extension().is_none_or(|it| it.ends_with("js")) =>
            {
                return None;
            }
            Err(error) => error,
        };
        let note =
            Note::new(Rule::Unreadable, Severity::Warning, 1, "", format!("not audited: {error}"));
        self.notes.add(asset, path, [note.hiding_others()]);
        None
    }

    fn count(&mut self, asset: &Asset) {
        self.assets.extend(self.options.covers(&asset.path).then(|| asset.clone()));
    }

    fn skills(&mut self, paths: &BTreeSet<RepoPath>, scripts: &mut BTreeMap<RepoPath, Use>) {
        let asset_at = |path: &RepoPath| Asset { kind: AssetKind::Skill, path: path.clone() };
        let mut described = Vec::new();
        for path in paths {
            let asset = asset_at(path);
            self.count(&asset);
            let Some(text) = self.read(&asset, path) else { continue };
            match Skill::parse(&text) {
                Ok(skill) => {
                    described.extend(Described::of(path, &skill));
                    if self.options.covers(path) {
                        self.notes.add(&asset, path, skills::check(&self.tree, path, &skill));
                    }
                    if let Some(config) = HookConfig::of_skill(&self.tree, path, &skill) {
                        self.hooks(&config, &asset, scripts);
                    }
                }
                Err(error) => self.notes.add(&asset, path, [skills::malformed(&text, error)]),
            }
        }
        for (path, note) in skills::overlaps(&described) {
            self.notes.add(&asset_at(path), path, [note]);
        }
    }

    fn config(&mut self, path: &RepoPath, scripts: &mut BTreeMap<RepoPath, Use>) {
        let asset = Asset { kind: AssetKind::Hook, path: path.clone() };
        let Some(text) = self.read(&asset, path) else { return };
        let config = match HookConfig::parse(&self.tree, path, &text) {
            Ok(config) => config,
            Err(error) => {
                if let Some(note) = hooks::malformed(&self.tree, path, &text, error) {
                    self.count(&asset);
                    self.notes.add(&asset, path, [note]);
                }
                return;
            }
        };
        self.hooks(&config, &asset, scripts);
    }

    fn hooks(&mut self, config: &HookConfig, asset: &Asset, scripts: &mut BTreeMap<RepoPath, Use>) {
        hooks::check(&self.tree, config, asset, &mut self.notes);
        for hook in config.hooks.iter().filter(|hook| !hook.is_drivebys()) {
            self.count(asset);
            for (invocation, script) in &hook.invocations {
                if matches!(self.tree.presence(script), Presence::File { .. }) {
                    let used = scripts.entry(script.clone()).or_default();
                    used.hook.get_or_insert_with(|| asset.clone());
                    used.direct |= invocation.direct;
                }
            }
        }
    }

    fn scripts(&mut self, uses: BTreeMap<RepoPath, Use>) -> Result<(), AuditError> {
        let mut scripts = Vec::new();
        for (path, Use { hook, direct }) in uses {
            let own = Asset { kind: AssetKind::Script, path: path.clone() };
            let direct = direct
                || hook.is_none()
                    && self.tree.presence(&path) == Presence::File { executable: true };
            let asset = hook.unwrap_or_else(|| own.clone());
            if !self.options.covers(&path) && !self.options.covers(&asset.path) {
                continue;
            }
            let Some(text) = self.read(&asset, &path) else { continue };
            let script = Script { path, asset, text, is_started_directly: direct };
            if script.is_script() {
                self.count(&own);
                self.notes.add(&script.asset, &script.path, script.crlf_shebang());
                scripts.push(script);
            } else if self.options.paths.contains(&script.path) && script.asset == own {
                self.notices.push(format!(
                    "Not audited: {} is no skill, hook config or script",
                    script.path
                ));
            }
        }
        Linter::ALL.into_iter().try_for_each(|linter| self.lint(linter, &scripts))
    }

    fn lint(&mut self, linter: Linter, scripts: &[Script]) -> Result<(), AuditError> {
        let Options { rules, no_linters, .. } = self.options;
        let is_named = rules.contains(&linter.rule());
        if *no_linters || !is_named && !rules.is_empty() {
            return Ok(());
        }
        let scripts: Vec<_> = scripts.iter().filter(|script| linter.reads(script)).collect();
        match linter.check(&scripts) {
            Ok(notes) => notes
                .into_iter()
                .for_each(|(script, note)| self.notes.add(&script.asset, &script.path, [note])),
            Err(error) if is_named => {
                return Err(AuditError::Linter {
                    linter: linter.rule(),
                    reason: error.to_string(),
                });
            }
            Err(error) => {
                let plural = if scripts.len() == 1 { "" } else { "s" };
                self.notices.push(format!(
                    "{} did not check {} script{plural}: {error}",
                    linter.rule(),
                    scripts.len()
                ));
            }
        }
        Ok(())
    }
}
