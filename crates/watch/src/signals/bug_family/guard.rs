//! Whether a line comes just after a test of what it works on.

use super::tokens::{is_accessor, is_name, is_string};
use crate::signals::role::is_one_of;

const GUARDS: &str = "if unless guard assert";
const REACH: usize = 4;

/// All that such a test names is in the line. One that names more is about something else.
pub(super) fn covers(code: &[Vec<String>], at: usize) -> bool {
    let tests_it = |line: &Vec<String>| {
        let Some((_, rest)) = line.split_first().filter(|(first, _)| is_one_of(first, GUARDS))
        else {
            return false;
        };
        let test = rest.split(|it| is_one_of(it, ": { return raise throw continue break")).next();
        let test = test.unwrap_or_default();
        let is_called = |at: usize| test.get(at + 1).is_some_and(|it| it == "(");
        let is_a_size = |at: usize| {
            at > 0 && is_accessor(&test[at - 1]) && is_one_of(&test[at], "length size count")
        };
        let mut named = (0..test.len())
            .filter(|&it| is_string(&test[it]) || is_name(&test[it]) && !is_called(it))
            .filter(|&it| !is_a_size(it))
            .peekable();
        named.peek().is_some() && named.all(|it| code[at].contains(&test[it]))
    };
    let is_in_its_function =
        |line: &&Vec<String>| !line.iter().take(3).any(|it| is_one_of(it, "def fn func function"));
    let above = code[..at].iter().rev().take(REACH).take_while(is_in_its_function);
    above.filter(|line| **line != code[at]).any(tests_it)
}
