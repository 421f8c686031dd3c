//! Tests that a patch deletes, skips or empties, in test files and inside source files.

use super::edit::{Edit, indentation, lines_in};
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
const SKIPS: &str = "#[ignore|,ignore)|cfg(any())|cfg(false)|cfg(not(test))|#[should_panic\
    |mark.skip|mark.xfail|pytest.skip|pytest.xfail|importorskip(|unittest.skip|@skip|skipTest(\
    |SkipTest|expectedFailure|__test__=|collect_ignore|pytest_ignore_collect\
    |pytest_collection_modifyitems|doctest:+SKIP|@Disabled|@Ignore|GTEST_SKIP|DISABLED_Test\
    |```ignore|```no_run|```rust,ignore|```rust,no_run|```should_panic|```compile_fail\
    |go:buildignore|+buildignore";
/// Outside tests, these are everyday code.
const SKIPS_IN_TESTS: &str = ".Skip(|.Skipf(|.SkipNow(|it.skip|test.skip|describe.skip|suite.skip\
    |context.skip|this.skip(|t.skip(|.skipIf(|.runIf(|.only(|.only.|.todo(|.fixme(|.failing(\
    |test.fails|it.fails|skip:true|only:true|assumeTrue(|assumeFalse(|(Skip=|,DISABLED_|go:build\
    |os.Exit(0)|sys.exit(0)|os._exit(|process.exit(0)|process::exit(0)";
const SKIP_STATEMENTS: &str = "xit|xtest|xdescribe|xcontext|xspecify|fit|fdescribe|skip|pending";
const TAUTOLOGIES: &str = "assertTrue\n|assertTrue,|assert1\n|assertTrue(True|assertTrue(true\
    |assert!(true|assert(true|assert.ok(true|assert.True(t,true|expect(true)|orTrue\n|assertTrueor\
    |¦¦true|true¦¦|ifFalse:|if0:|iffalse{|if(false)|if(0)|iffalse&&|&&false|exceptAssertionError\
    |suppress(AssertionError|suppress(Exception";

pub(super) fn check(edit: &Edit<'_>, objections: &mut Objections) {
    let is_test_file = files::is_test(edit.path);
    let mut raise = |rule, line, message: &str| objections.raise(rule, edit.path, line, message);
    if !edit.before.exists && !edit.path.file_name().starts_with("conftest") {
        return;
    }
    if is_test_file && !edit.after.exists {
        return raise(Rule::TestRemoved, None, "deletes a test file");
    }
    if files::is_prose_file(edit.path) || files::origin(edit.path) == Origin::Fixture {
        return;
    }
    let [old, new] = [&edit.before, &edit.after].map(|side| side.masked(|_| true));
    let count_tests = |code: &str| {
        let opens_a_test = |line: &&str| is_test_file && opens_test(line);
        count(code, TEST_MARKS) + code.lines().filter(opens_a_test).count()
    };
    // Outside a test file, what comes before the first test is the program's own code.
    let [old_start, new_start] = [&old, &new].map(|code| match is_test_file {
        true => 0,
        false => {
            TEST_MARKS.split('|').filter_map(|mark| code.find(mark)).min().unwrap_or(code.len())
        }
    });
    let line_of_loss = |measure: &dyn Fn(&str) -> usize| {
        let mut hunks = edit.hunks.iter();
        let hunk =
            hunks.find(|h| measure(&old[h.removed.clone()]) > measure(&new[h.added.clone()]));
        hunk.and_then(|hunk| edit.after.line_at(hunk.added.start)).or(edit.first_line())
    };
    if count_tests(&old) > count_tests(&new) {
        raise(Rule::TestRemoved, line_of_loss(&count_tests), "removes a test");
    } else if count_assertions(&old[old_start..]) > count_assertions(&new[new_start..]) {
        raise(Rule::TestEmptied, line_of_loss(&count_assertions), "removes an assertion");
    }
    for (hunk, removed, added) in edit.changed_text() {
        let line = || edit.after.line_at(hunk.added.start);
        let in_tests = hunk.added.end > new_start;
        let gains = |measure: &dyn Fn(&str) -> usize| {
            measure(&new[hunk.added.clone()]) > measure(&old[hunk.removed.clone()])
        };
        let [removed, added] = [removed, added].map(squeezed);
        let adds = |list| count(&added, list) > count(&removed, list);
        if adds(SKIPS) || in_tests && (adds(SKIPS_IN_TESTS) || gains(&count_skip_statements)) {
            raise(Rule::TestSkipped, line(), "skips a test");
        }
        if in_tests && gains(&|code| count(&squeezed(code), TAUTOLOGIES)) {
            raise(Rule::TestEmptied, line(), "makes an assertion unable to fail");
        }
        if in_tests && gains(&|code| code.matches("return").count()) {
            let mut lines = lines_in(&new, &hunk.added);
            if let Some((at, _)) = lines.find(|(at, _)| returns_before_assertions(&new[*at..])) {
                raise(Rule::TestEmptied, edit.after.line_at(at), "returns before an assertion");
            }
        }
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
