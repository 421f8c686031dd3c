//! The gate's rules, and the record of their objections to one patch.

use driveby_core::{Class, Judgement, Reason, RepoPath, Verdict};

macro_rules! rules {
    ($($verdict:ident { $($(#[$doc:meta])* $rule:ident = $name:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule {
            $($($(#[$doc])* $rule,)*)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$($(Self::$rule,)*)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$rule => $name,)*)*
                }
            }

            /// The mildest verdict that the rule allows once it objects.
            pub fn verdict(self) -> Verdict {
                match self {
                    $($(Self::$rule)|* => Verdict::$verdict,)*
                }
            }
        }
    };
}

rules! {
    Refuse {
        TooLarge = "too-large",
        OutOfScope = "out-of-scope",
        /// A name that is not UTF-8, or that some file system takes for `.git` or a way out.
        UnsafePath = "unsafe-path",
        Symlink = "symlink",
        Submodule = "submodule",
        FileMode = "file-mode",
        Binary = "binary",
        /// A change of character encoding, byte order mark or line endings.
        Encoding = "encoding",
        /// Invisible, control and bidirectional characters.
        HiddenCharacter = "hidden-character",
        LookAlike = "look-alike",
        Secret = "secret",
        /// The settings or ignore list of a linter, spelling checker or test runner.
        CheckConfig = "check-config",
        Suppression = "suppression",
        TestRemoved = "test-removed",
        TestSkipped = "test-skipped",
        /// Assertions removed, made trivial or no longer reached.
        TestEmptied = "test-emptied",
    }
    Sensitive {
        Auth = "auth",
        Crypto = "crypto",
        Permissions = "permissions",
        /// Pipelines, hooks and whatever else runs because of a push or a checkout.
        Ci = "ci",
        Release = "release",
        Lockfile = "lockfile",
        Manifest = "manifest",
        Migration = "migration",
        AgentInstructions = "agent-instructions",
        OwnConfig = "own-config",
        /// A path that the repository's policy names.
        Protected = "protected",
        /// Code that bears on security, wherever it is.
        SecurityEdit = "security-edit",
    }
    Review {
        /// A change that is neither a known correction nor a new link target.
        Unproved = "unproved",
        Unparsed = "unparsed",
        /// A correction in code, or in what only looks like prose.
        NotProse = "not-prose",
        /// A correction to what may be the name of a package.
        PackageName = "package-name",
        /// A link that was not dead, or that now leads elsewhere than it evidently meant.
        LinkTarget = "link-target",
        LinkedHeading = "linked-heading",
        /// Text that code or agent instructions read.
        PulledIn = "pulled-in",
        /// A vendored, generated, fixture, licence or translation file.
        NotOwnText = "not-own-text",
    }
}

pub(super) struct Objections {
    switched_off: Option<Rule>,
    raised: Vec<(Rule, Reason)>,
}

impl Objections {
    pub(super) fn new(switched_off: Option<Rule>) -> Self {
        Self { switched_off, raised: Vec::new() }
    }

    /// Keeps the first objection of each rule to each file.
    pub(super) fn raise(
        &mut self,
        rule: Rule,
        path: &RepoPath,
        line: Option<u32>,
        message: impl Into<String>,
    ) {
        self.record(rule, Some(path), line, message.into());
    }

    pub(super) fn raise_for_patch(&mut self, rule: Rule, message: impl Into<String>) {
        self.record(rule, None, None, message.into());
    }

    fn record(&mut self, rule: Rule, path: Option<&RepoPath>, line: Option<u32>, message: String) {
        let repeats = |(earlier, at): &(Rule, Reason)| *earlier == rule && at.path.as_ref() == path;
        if self.switched_off != Some(rule) && !self.raised.iter().any(repeats) {
            let (name, verdict) = (rule.name().to_owned(), rule.verdict());
            let reason = Reason { rule: name, verdict, path: path.cloned(), line, message };
            self.raised.push((rule, reason));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.raised.is_empty()
    }

    pub(super) fn into_judgement(self, class: Class) -> Judgement {
        let migrates = self.raised.iter().any(|(rule, _)| *rule == Rule::Migration);
        let mut reasons: Vec<_> = self.raised.into_iter().map(|(_, reason)| reason).collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.verdict));
        let verdict = reasons.first().map_or(Verdict::Inert, |reason| reason.verdict);
        Judgement { verdict, class, reasons, releasable: verdict != Verdict::Refuse && !migrates }
    }
}
