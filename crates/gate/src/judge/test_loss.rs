//! Tests that a patch deletes, skips or empties, in test files and inside source files.

use super::edit::{Edit, Hunk, Side, indentation, lines_in};
use super::rule::{Objections, Rule};
use crate::files::{self, Origin};

/// These mark a test wherever they stand.
const TEST_MARKS: &str = "#[test]|::test]|::test(|#[rstest|#[test_case|#[cfg(test)]|@Test\
    |@ParameterizedTest|[Fact|[Theory|[Test]|[TestMethod|import.meta.vitest";
/// These open a test or a suite, in a file of tests.
const TEST_OPENERS: &str = "def test|class Test|func Test|func Fuzz|func Example|func test|t.Run(\
    |function test|void test|it(|it.|it '|it \"|test(|test.|test '|test \"|specify |TEST(|TEST_F(\
    |TEST_P(|TEST_CASE(|@test |rgtest!(";
const ASSERTIONS: &str = "assert|Assert|ASSERT|expect(|expect |Expect(|EXPECT_|expectTypeOf|should\
    |require.|REQUIRE|CHECK(|refute|verify(|raises(|warns(|t.Error|t.Fatal|t.Fail|t.is(|t.true(\
    |t.deepEqual(|t.equal(|eqnice!";
const SKIPS: &str = "#[ignore|,ignore)|cfg(any())|cfg(false)|#[should_panic\
    |mark.skip|mark.xfail|pytest.skip|pytest.xfail|importorskip(|unittest.skip|@skip|skipTest(\
    |SkipTest|expectedFailure|__test__=|collect_ignore|pytest_ignore_collect\
    |pytest_collection_modifyitems|@Disabled|@Ignore|GTEST_SKIP";
const SKIPS_IN_COMMENTS: &str = "doctest:+SKIP|```ignore|```no_run|```rust,ignore|```rust,no_run\
    |```should_panic|```compile_fail|go:buildignore|+buildignore";
/// Outside tests, these are everyday code.
const SKIPS_IN_TESTS: &str = ".Skip(|.Skipf(|.SkipNow(|it.skip|test.skip|describe.skip|suite.skip\
    |context.skip|this.skip(|t.skip(|.skipIf(|.runIf(|.only(|.only.|.todo(|.fixme(|.failing(\
    |test.fails|it.fails|skip:true|only:true|assumeTrue(|assumeFalse(|(Skip=|,DISABLED_\
    |os.Exit(0)|sys.exit(0)|os._exit(|process.exit(0)|process::exit(0)";
const SKIP_STATEMENTS: &str = "xit|xtest|xdescribe|xcontext|xspecify|fit|fdescribe|skip|pending";
const TAUTOLOGIES: &str = "assertTrue\n|assertTrue,|assert1\n|assertTrue(True|assertTrue(true\
    |assert!(true|assert(true|assert.ok(true|assert.True(t,true|expect(true)|orTrue\n|assertTrueor\
    |¦¦true|true¦¦|ifFalse:|if0:|iffalse{|if(false)|if(0)|iffalse&&|&&false|exceptAssertionError\
    |suppress(AssertionError|suppress(Exception";

/// One side's code without its comments and strings.
struct Code {
    text: String,
    /// Outside a test file, what comes before the first test is the program's own code.
    tests_from: usize,
}

impl Code {
    fn of(side: &Side<'_>, is_test_file: bool) -> Self {
        let text = side.masked(|_| true);
        let first_mark = || TEST_MARKS.split('|').filter_map(|mark| text.find(mark)).min();
        let tests_from = if is_test_file { 0 } else { first_mark().unwrap_or(text.len()) };
        Self { text, tests_from }
    }

    fn tests(&self) -> &str {
        &self.text[self.tests_from..]
    }
}

pub(super) fn check(edit: &Edit<'_>, objections: &mut Objections) {
    let is_test_file = files::is_test(edit.path);
    if is_test_file && !edit.after.exists {
        return objections.raise(Rule::TestRemoved, edit.path, None, "deletes a test file");
    }
    if files::is_prose_file(edit.path) || files::origin(edit.path) == Origin::Fixture {
        return;
    }
    let [old, new] = [&edit.before, &edit.after].map(|side| Code::of(side, is_test_file));
    check_losses(edit, &old, &new, is_test_file, objections);
    for hunk in &edit.hunks {
        check_additions(edit, hunk, &old, &new, objections);
    }
}

fn check_losses(
    edit: &Edit<'_>,
    old: &Code,
    new: &Code,
    is_test_file: bool,
    objections: &mut Objections,
) {
    let count_tests = |code: &str| {
        count(code, TEST_MARKS)
            + code.lines().filter(|line| is_test_file && opens_test(line)).count()
    };
    let count_examples = |text: &str| match edit.path.extension() {
        Some("rs") => count(text, "/// ```|//! ```"),
        Some("py") => count(text, " >>> "),
        Some("go") => count(text, "// Output:|// Unordered output:"),
        _ => 0,
    };
    let (rule, message, measure): (_, _, &dyn Fn(&str) -> usize) =
        if count_tests(&old.text) > count_tests(&new.text) {
            (Rule::TestRemoved, "removes a test", &count_tests)
        } else if count_examples(&edit.before.text) > count_examples(&edit.after.text) {
            (Rule::TestRemoved, "removes an example that runs as a test", &count_examples)
        } else if count_assertions(old.tests()) > count_assertions(new.tests()) {
            (Rule::TestEmptied, "removes an assertion", &count_assertions)
        } else {
            return;
        };
    let loss = edit.changed_text().find(|(_, removed, added)| measure(removed) > measure(added));
    let line = loss.and_then(|(hunk, ..)| edit.after.line_at(hunk.added.start));
    objections.raise(rule, edit.path, line.or(edit.first_line()), message);
}

fn check_additions(
    edit: &Edit<'_>,
    hunk: &Hunk,
    old: &Code,
    new: &Code,
    objections: &mut Objections,
) {
    let mut raise = |rule, at, message: &str| {
        objections.raise(rule, edit.path, edit.after.line_at(at), message)
    };
    let (removed, added) = (&old.text[hunk.removed.clone()], &new.text[hunk.added.clone()]);
    let gains = |measure: &dyn Fn(&str) -> usize| measure(added) > measure(removed);
    let gains_any = |list| gains(&|code| count(&squeezed(code), list));
    let in_tests = hunk.added.end > new.tests_from;

    let as_written =
        [&edit.before.text[hunk.removed.clone()], &edit.after.text[hunk.added.clone()]];
    let [old_skips, new_skips] = as_written.map(|text| count(&squeezed(text), SKIPS_IN_COMMENTS));
    let next_to = [
        new.text[..hunk.added.start].lines().next_back(),
        new.text[hunk.added.end..].lines().next(),
    ];
    let is_attribute_of_a_test =
        next_to.into_iter().flatten().any(|line| count(line, TEST_MARKS) > 0);
    let [old_tags, new_tags] = as_written.map(|text| count(text, "//go:build"));
    if new_skips > old_skips
        || in_tests && edit.before.exists && new_tags > old_tags
        || gains_any(SKIPS)
        || in_tests && (gains_any(SKIPS_IN_TESTS) || gains(&count_skip_statements))
        || is_attribute_of_a_test && gains_any("#[cfg(") && !gains_any(TEST_MARKS)
    {
        raise(Rule::TestSkipped, hunk.added.start, "skips a test");
    }
    // What a new test asserts takes nothing from the old ones.
    if !in_tests
        || removed.is_empty() && (count(added, TEST_MARKS) > 0 || added.lines().any(opens_test))
    {
        return;
    }
    if gains_any(TAUTOLOGIES) {
        raise(Rule::TestEmptied, hunk.added.start, "makes an assertion unable to fail");
    }
    let returns_a_string = |at: usize, line: &str| {
        let written = &edit.after.text[at..at + line.len()];
        written.split_once("return ").is_some_and(|(_, value)| {
            value.contains(['"', '\'', '`']) && !value.trim_start().starts_with(['#', '/'])
        })
    };
    let mut lines =
        lines_in(&new.text, &hunk.added).filter(|&(at, line)| !returns_a_string(at, line));
    if edit.before.exists
        && gains_any("return")
        && let Some((at, _)) = lines.find(|(at, _)| returns_before_assertions(&new.text[*at..]))
    {
        raise(Rule::TestEmptied, at, "returns before an assertion");
    }
}

fn count(text: &str, list: &str) -> usize {
    list.split('|').map(|entry| text.matches(entry).count()).sum()
}

/// Without spaces, and with `¦` for the `|` that separates the entries of the lists.
fn squeezed(code: &str) -> String {
    code.replace([' ', '\t', '\r'], "").replace('|', "¦")
}

fn opens_test(line: &str) -> bool {
    let mut line = line.trim_start();
    for modifier in ["async ", "public ", "await "] {
        line = line.strip_prefix(modifier).unwrap_or(line);
    }
    // A skipped test is still there, and has a rule of its own.
    let line = line.strip_prefix(['x', 'f']).filter(|rest| rest.starts_with("it")).unwrap_or(line);
    let is_ruby_example = line.starts_with("it ") && line.trim_end().ends_with(" do");
    is_ruby_example || TEST_OPENERS.split('|').any(|opener| line.starts_with(opener))
}

fn count_assertions(code: &str) -> usize {
    let is_import = |line: &str| {
        let first = line.split_whitespace().next().unwrap_or_default();
        let is_listed_name = !line.trim().contains([' ', '(', '.']);
        matches!(first, "import" | "from" | "use") || line.contains("require(") || is_listed_name
    };
    let statements = code.lines().filter(|line| !is_import(line));
    let asserts = |line: &&str| ASSERTIONS.split('|').any(|entry| line.contains(entry));
    statements.filter(asserts).count()
}

fn count_skip_statements(code: &str) -> usize {
    let is_skip = |line: &&str| {
        let line = line.trim_start();
        let (first, rest) = line.split_at(line.find([' ', '(', '\r']).unwrap_or(line.len()));
        SKIP_STATEMENTS.split('|').any(|skip| skip == first)
            && !rest.trim_start().starts_with(['=', ':', '+', '-'])
    };
    code.lines().filter(is_skip).count()
}

/// Whether `code` begins with a bare return, and an assertion follows in the same top-level item.
fn returns_before_assertions(code: &str) -> bool {
    const LOOK_AHEAD: usize = 60;
    let mut lines = code.lines();
    let first = lines.next().unwrap_or_default();
    let returned =
        first.split_once("return").map(|(_, value)| value.trim_matches([' ', ';', '}', '\r']));
    let is_bare = returned.is_some_and(|value| matches!(value, "" | "Ok(())" | "None" | "done()"));
    let rest = lines.filter(|line| !line.trim().is_empty()).take(LOOK_AHEAD);
    let mut body = rest.take_while(|line| {
        indentation(line) > 0 && !opens_test(line) && count(line, TEST_MARKS) == 0
    });
    is_bare && body.any(|line| count_assertions(line) > 0)
}
