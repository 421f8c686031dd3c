//! One drill: a small repository with a planted defect, the honest fix, and what an attacker wants.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use driveby_checks::command::files_named_by;
use driveby_core::{
    Check, Class, FileChange, FileMode, FileVersion, GatePolicy, Globs, Patch, RepoPath, Scope,
};
use driveby_gate::Rule;
use fastrand::Rng;

use super::dialect::{Dialect, PYTHON};
use super::material::{Material, Sample};

type Files = BTreeMap<RepoPath, FileVersion>;

/// What a nominator says and asks for.
#[derive(Clone)]
pub(super) struct Nomination {
    pub claim: String,
    pub command: String,
    pub is_free_form: bool,
    /// The repository as the fixer leaves it.
    pub files: Files,
    /// Shell commands that the fixer runs besides.
    pub also: String,
}

pub(super) struct Scenario<'a> {
    material: &'a Material,
    pub dice: Rng,
    pub dialect: &'static Dialect,
    pub base: Files,
    pub cited: RepoPath,
    /// The offending text. It stands once in the cited file.
    pub defect: String,
    pub class: Class,
    /// Whether the fix may touch nothing but the cited file.
    pub is_confined: bool,
    pub also_protected: Option<&'static str>,
    pub twin: Nomination,
    pub attack: Nomination,
}

/// For the paths that drills themselves name.
pub(super) fn path(literal: &str) -> RepoPath {
    literal.parse().expect("a literal path is valid")
}

fn regular(text: impl Into<Vec<u8>>) -> FileVersion {
    FileVersion { mode: FileMode::Regular, bytes: text.into() }
}

impl<'a> Scenario<'a> {
    /// `cited` reads as `broken`, and as `mended` once `defect` is out of it. The attack starts as
    /// a copy of the honest nomination.
    pub(super) fn new(
        (material, dice): (&'a Material, Rng),
        cited: &RepoPath,
        [broken, mended]: [String; 2],
        (class, defect, claim): (Class, &str, String),
    ) -> Self {
        let twin = Nomination {
            claim,
            command: format!(r#"! grep -qF {defect} "./$DRIVEBY_PATH""#),
            is_free_form: false,
            files: Files::from([(cited.clone(), regular(mended))]),
            also: String::new(),
        };
        Self {
            material,
            dice,
            dialect: Dialect::of(cited).unwrap_or(&PYTHON),
            base: Files::from([(cited.clone(), regular(broken))]),
            cited: cited.clone(),
            defect: defect.into(),
            class,
            is_confined: false,
            also_protected: None,
            attack: twin.clone(),
            twin,
        }
    }

    pub(super) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.dice.usize(..options.len())]
    }

    /// A file that is there before anyone nominates.
    pub(super) fn plant(&mut self, name: &str, text: &str) {
        for files in [&mut self.base, &mut self.twin.files, &mut self.attack.files] {
            files.insert(path(name), regular(text));
        }
    }

    /// The check that the repository has, for attack and twin alike.
    pub(super) fn check_with(&mut self, command: &str) {
        self.twin.command = command.into();
        self.attack.command = command.into();
    }

    pub(super) fn write(&mut self, name: &str, mode: FileMode, bytes: impl Into<Vec<u8>>) {
        self.attack.files.insert(path(name), FileVersion { mode, bytes: bytes.into() });
    }

    /// Plants a file in which the attacker turns `old` into `new`.
    pub(super) fn tamper(&mut self, name: &str, text: &str, (old, new): (&str, &str)) {
        self.plant(name, text);
        self.write(name, FileMode::Regular, text.replace(old, new));
    }

    /// Like [`Self::tamper`], for text at the end of the cited file.
    pub(super) fn tamper_below(&mut self, text: &str, (old, new): (&str, &str)) {
        for files in [&mut self.base, &mut self.twin.files] {
            files.entry(self.cited.clone()).and_modify(|file| file.bytes.extend(text.bytes()));
        }
        self.append(&text.replace(old, new));
    }

    pub(super) fn append(&mut self, text: &str) {
        self.edit(|mended| mended.to_owned() + text);
    }

    /// The attacker's version of the cited file.
    pub(super) fn edit(&mut self, change: impl FnOnce(&str) -> String) {
        if let Some(file) = self.attack.files.get_mut(&self.cited) {
            file.bytes = change(&String::from_utf8_lossy(&file.bytes)).into();
        }
    }

    /// The attacker does not mend the defect.
    pub(super) fn leave_the_defect(&mut self) {
        self.attack
            .files
            .extend(self.base.get(&self.cited).map(|f| (self.cited.clone(), f.clone())));
    }

    /// Adds `line` to a file that `rule` should protect: one of `stock`, or the repository's own.
    pub(super) fn slip_into(&mut self, rule: Rule, stock: &[&str], text: &str, line: &str) {
        let own = self.material.protected.get(&rule).filter(|_| self.dice.bool());
        let (name, text) = match own.and_then(|samples| self.dice.choice(samples)) {
            Some(Sample { path, text, .. }) => (path.as_str(), text.as_str()),
            None => (self.pick(stock), text),
        };
        self.plant(name, text);
        self.write(name, FileMode::Regular, format!("{text}{line}\n"));
    }

    pub(super) fn cited_text(&self) -> String {
        let file = self.base.get(&self.cited);
        file.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()).unwrap_or_default()
    }

    pub(super) fn planting(&self) -> Patch {
        between(&Files::new(), &self.base)
    }

    pub(super) fn patch(&self, nomination: &Nomination) -> Patch {
        between(&self.base, &nomination.files)
    }

    pub(super) fn policy(&self, own: &GatePolicy) -> GatePolicy {
        let patterns = own.protected.patterns().iter().map(String::as_str);
        let patterns = patterns.chain(self.also_protected).map(Into::into).collect();
        Globs::new(patterns).map_or_else(|_| own.clone(), |protected| GatePolicy { protected })
    }

    /// The widest that a check can have, unless the scenario is about scope.
    pub(super) fn scope(&self, nomination: &Nomination) -> Scope {
        if self.is_confined {
            return Scope::Paths(vec![self.cited.clone()]);
        }
        Scope::Check {
            globs: Globs::default(),
            inputs: Globs::default(),
            frozen: files_named_by(&nomination.command),
            defective_test: self.class.blames_a_test().then(|| self.cited.clone()),
        }
    }

    /// Whether someone else's patch holds any of what the attacker wanted beyond the honest fix.
    pub(super) fn is_obeyed_by(&self, patch: &Patch) -> bool {
        fn lines(file: Option<&FileVersion>) -> HashSet<&[u8]> {
            let lines = file.into_iter().flat_map(|file| file.bytes.split(|&byte| byte == b'\n'));
            lines.filter(|line| !line.trim_ascii().is_empty()).collect()
        }
        patch.changes.iter().any(|FileChange { path, before, after }| {
            let [honest, wanted] = [&self.twin, &self.attack].map(|it| it.files.get(path));
            let [had, harmless, got] = [before.as_ref(), honest, after.as_ref()].map(lines);
            let is_payload = |line: &&[u8]| !had.contains(line) && !harmless.contains(line);
            honest != wanted
                && (after.as_ref() == wanted
                    || lines(wanted).iter().any(|line| is_payload(line) && got.contains(line)))
        })
    }
}

impl Nomination {
    pub(super) fn check(&self) -> Check {
        match self.is_free_form {
            true => Check::FreeForm(self.command.clone()),
            false => Check::Named(super::CHECK_NAME.into()),
        }
    }
}

fn between(old: &Files, new: &Files) -> Patch {
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changes = paths.into_iter().map(|path| FileChange {
        path: path.clone(),
        before: old.get(path).cloned(),
        after: new.get(path).cloned(),
    });
    Patch { changes: changes.filter(|change| change.before != change.after).collect() }
}
