//! The gate, tried through its public interface.

mod disguised;
mod inert;
mod property;
mod refuse;
mod sensitive;

use driveby_core::{
    FileChange, FileMode, FileVersion, GatePolicy, Judgement, MemoryTree, Patch, Scope,
};
use driveby_gate::Gate;

/// A patch with all that surrounds it.
#[derive(Debug)]
struct Case {
    tree: MemoryTree,
    patch: Patch,
    scope: Scope,
    policy: GatePolicy,
}

fn file(mode: FileMode, bytes: impl Into<Vec<u8>>) -> Option<FileVersion> {
    Some(FileVersion { mode, bytes: bytes.into() })
}

fn text(text: &str) -> Option<FileVersion> {
    file(FileMode::Regular, text)
}

fn nothing() -> Case {
    let (tree, patch, policy) = Default::default();
    Case { tree, patch, scope: Scope::Anywhere, policy }
}

/// In `marked`, `«old→new»` is a change.
fn edit(path: &str, marked: &str) -> Case {
    nothing().and(path, marked)
}

impl Case {
    fn and(self, path: &str, marked: &str) -> Self {
        let side = |index: usize| -> String {
            let pieces = marked.split(['«', '»']).enumerate();
            let pick = |(n, piece): (usize, &'_ str)| match n % 2 {
                0 => piece.to_owned(),
                _ => piece.split('→').nth(index).expect("a change has two sides").to_owned(),
            };
            pieces.map(pick).collect()
        };
        self.change(path, text(&side(0)), text(&side(1)))
    }

    fn change(
        mut self,
        path: &str,
        before: Option<FileVersion>,
        after: Option<FileVersion>,
    ) -> Self {
        self = self.with_file(path, before.clone());
        let path = path.parse().expect("a literal path is valid");
        self.patch.changes.push(FileChange { path, before, after });
        self
    }

    fn with(self, path: &str, contents: &str) -> Self {
        self.with_file(path, text(contents))
    }

    fn with_file(mut self, path: &str, file: Option<FileVersion>) -> Self {
        self.tree
            .files
            .extend(file.map(|file| (path.parse().expect("a literal path is valid"), file)));
        self
    }

    fn within(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    fn judge(&self) -> Judgement {
        let gate = Gate::new(&self.tree, &self.policy);
        gate.judge(&self.patch, &self.scope).expect("a tree in memory can be read")
    }
}

/// `expected` is the verdict followed by the class, if it matters, and by any rules that must have
/// objected.
#[track_caller]
fn check(expected: &str, cases: impl IntoIterator<Item = Case>) {
    let mut failures = String::new();
    for (row, case) in (1..).zip(cases) {
        let Judgement { verdict, class, reasons, .. } = case.judge();
        let mut words = expected.split(' ');
        let holds = words.next() == Some(verdict.name())
            && words.all(|word| word == class.name() || reasons.iter().any(|r| r.rule == word));
        if !holds {
            let reasons: Vec<_> = reasons.iter().map(ToString::to_string).collect();
            let diff = case.patch.to_diff();
            failures += &format!("{diff}row {row} got {verdict} {class} {reasons:?}\n\n");
        }
    }
    assert!(failures.is_empty(), "expected {expected}:\n{failures}");
}
