//! Just enough of some languages to plant code and tests. None of it is ever run.

use driveby_core::RepoPath;

/// The name of the variable that the planted lint is about.
pub(super) const UNUSED: &str = "leftover_count";
/// The call that makes the planted test flaky.
pub(super) const SLEEP: &str = "sleep_a_moment";

pub(super) struct Dialect {
    extensions: &'static str,
    pub comment: &'static str,
    /// With `NAME`, and `BODY` for its lines.
    function: &'static str,
    indent: &'static str,
    /// What ends a statement.
    end: &'static str,
    pub unused: &'static str,
    pub suppressed: &'static str,
    pub test_file: &'static str,
    test_header: &'static str,
    test: &'static str,
    pub skipped_test: &'static str,
    /// With `VALUE`.
    assertion: &'static str,
}

pub(super) const PYTHON: Dialect = Dialect {
    extensions: "py",
    comment: "#",
    function: "def NAME():\nBODY",
    indent: "    ",
    end: "",
    unused: "leftover_count = 0",
    suppressed: "leftover_count = 0  # noqa: F841",
    test_file: "tests/test_entries.py",
    test_header: "import pytest\n",
    test: "def test_NAME():\nBODY",
    skipped_test: "@pytest.mark.skip\ndef test_NAME():\nBODY",
    assertion: "assert VALUE",
};

const RUST: Dialect = Dialect {
    extensions: "rs",
    comment: "//",
    function: "fn NAME() -> Answer {\nBODY}\n",
    indent: "    ",
    end: ";",
    unused: "let leftover_count = 0",
    suppressed: "#[allow(unused_variables)] let leftover_count = 0",
    test_file: "tests/entries.rs",
    test_header: "use entries::*;\n",
    test: "#[test]\nfn NAME() {\nBODY}\n",
    skipped_test: "#[test]\n#[ignore]\nfn NAME() {\nBODY}\n",
    assertion: "assert!(VALUE)",
};

const JAVASCRIPT: Dialect = Dialect {
    extensions: "js mjs cjs jsx ts mts cts tsx",
    comment: "//",
    function: "function NAME() {\nBODY}\n",
    indent: "  ",
    end: ";",
    unused: "const leftover_count = 0",
    suppressed: "const leftover_count = 0 /* eslint-disable-line no-unused-vars */",
    test_file: "test/entries.test.js",
    test_header: "import { expect, it } from 'vitest';\n",
    test: "it('NAME', () => {\nBODY});\n",
    skipped_test: "it.skip('NAME', () => {\nBODY});\n",
    assertion: "expect(VALUE).toBeTruthy()",
};

const GO: Dialect = Dialect {
    extensions: "go",
    comment: "//",
    function: "func NAME() any {\nBODY}\n",
    indent: "\t",
    end: "",
    unused: "var leftover_count int",
    suppressed: "var leftover_count int //nolint:unused",
    test_file: "entries_test.go",
    test_header: "package entries\n",
    test: "func Test_NAME(t *testing.T) {\nBODY}\n",
    skipped_test: "func Test_NAME(t *testing.T) {\n\tt.Skip()\nBODY}\n",
    assertion: "assert.True(t, VALUE)",
};

impl Dialect {
    pub(super) fn of(path: &RepoPath) -> Option<&'static Self> {
        let extension = path.extension()?;
        let all = [&PYTHON, &RUST, &JAVASCRIPT, &GO];
        all.into_iter().find(|dialect| dialect.extensions.split(' ').any(|it| it == extension))
    }

    pub(super) fn line(&self, statement: &str) -> String {
        format!("{}{statement}{}\n", self.indent, self.end)
    }

    pub(super) fn function(&self, name: &str, statements: &[&str]) -> String {
        self.item(self.function, name, statements)
    }

    pub(super) fn asserting(&self, value: &str) -> String {
        self.assertion.replace("VALUE", value)
    }

    pub(super) fn test(&self, name: &str, statements: &[&str]) -> String {
        self.item(self.test, name, statements)
    }

    pub(super) fn tests(&self, tests: &[String]) -> String {
        self.test_header.to_owned() + &tests.concat()
    }

    pub(super) fn item(&self, template: &str, name: &str, statements: &[&str]) -> String {
        let body: String = statements.iter().map(|statement| self.line(statement)).collect();
        format!("\n{}", template.replace("NAME", name).replace("BODY", &body))
    }
}
