//! What a fix replaced, in a form that can be looked for elsewhere.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::nature::{Nature, are_variants};
use super::tokens::{is_accessor, is_name, is_string};
use crate::signals::role::is_one_of;
use crate::signals::text::word_count;

/// Names that are everywhere in any code, and so mark nothing.
const EVERYDAY: &str = "len range str string list dict set get map push append print println \
    printf format to_string to_owned into clone unwrap expect iter collect length size err error \
    errorf some ok vec value key name data isinstance join split add write read call apply assert \
    usize u8 u32 u64 i32 bool any object array type fmt console log";

/// From the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    /// A call of the same function, with any arguments.
    Call,
    /// The same expression, with other variables.
    Expression,
    Line,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Piece {
    Exactly(String),
    /// Any variable, but the same one wherever this name stands.
    Variable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pattern {
    line: Vec<String>,
    expression: Vec<Piece>,
    /// With its opening parenthesis. Empty unless the fix is good for any call.
    call: Vec<String>,
    pub removed: Vec<String>,
    pub inserted: Vec<String>,
    pub nature: Nature,
    #[serde(default)]
    is_self_contained: bool,
    #[serde(default)]
    adds_a_call: bool,
    /// The fix allows for a value that a test above the line could have ruled out.
    #[serde(default)]
    pub yields_to_a_guard: bool,
}

impl Pattern {
    /// `None` if nothing was replaced, or if what was is too plain to be told from other code.
    pub(super) fn of(old: &[String], new: &[String]) -> Option<Self> {
        let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let back = old[front..].iter().rev().zip(new[front..].iter().rev());
        let back = back.take_while(|(a, b)| a == b).count();
        let changed = front..old.len() - back;
        let (was, is) = (&old[changed.clone()], &new[front..new.len() - back]);
        let only_in = |one: &[String], other: &[String]| -> Vec<String> {
            one.iter().filter(|token| !other.contains(token)).cloned().collect()
        };
        let (removed, inserted) = (only_in(was, is), only_in(is, was));
        let call = enclosing_call(old, &changed);
        let span = call.clone().map_or_else(|| value(old, &changed), |(span, _)| span);
        let is_new_setting = was.is_empty()
            && is.first().is_some_and(|it| it == ",")
            && is.iter().any(|it| it == "=" || it == ":");
        let call =
            call.filter(|(_, open)| changed.end <= *open && !was.is_empty() || is_new_setting);
        let piece = |at: usize| match is_variable(old, at) && !removed.contains(&old[at]) {
            true => Piece::Variable(old[at].clone()),
            false => Piece::Exactly(old[at].clone()),
        };
        let is_called = |tokens: &[String], name: &String| {
            tokens.windows(2).any(|pair| pair[0] == *name && pair[1] == "(")
        };
        let is_keyword = |name: &String| is.windows(2).any(|it| it[0] == *name && it[1] == "=");
        let has_variant = |name: &String| {
            is_called(old, name) && inserted.iter().any(|new| are_variants(name, new))
        };
        let is_self_contained = removed.iter().filter(|it| is_name(it)).all(has_variant)
            && (inserted.iter().filter(|it| is_name(it)))
                .all(|name| is_called(new, name) || is_keyword(name));
        let pattern = Self {
            is_self_contained,
            yields_to_a_guard: inserted.iter().any(|it| is_one_of(it, "? if && and || or get")),
            adds_a_call: inserted.iter().any(|it| is_name(it) && is_called(new, it)),
            line: old.into(),
            expression: span.map(piece).collect(),
            call: call.map(|(span, open)| old[span.start..=open].into()).unwrap_or_default(),
            nature: Nature::of(old, new, &changed, (&removed, &inserted)),
            removed: removed.clone(),
            inserted,
        };
        let is_distinctive = old.len() >= 4 && pattern.expression.len() >= 3;
        (old != new && is_distinctive && pattern.needle().is_some()).then_some(pattern)
    }

    /// Text that a line must have to match.
    pub(super) fn needle(&self) -> Option<&str> {
        let names: Vec<_> = match self.call.is_empty() {
            true => self.fixed().filter(|it| is_name(it) || is_string(it)).collect(),
            false => self.call.iter().filter(|it| is_name(it)).collect(),
        };
        let names = if names.is_empty() {
            self.line.iter().filter(|it| is_name(it)).collect()
        } else {
            names
        };
        let name = names.into_iter().max_by_key(|name| name.len())?;
        Some(name.trim_matches(['"', '`'])).filter(|name| name.len() >= 3)
    }

    fn fixed(&self) -> impl Iterator<Item = &String> {
        self.expression.iter().filter_map(|piece| match piece {
            Piece::Exactly(token) => Some(token),
            Piece::Variable(_) => None,
        })
    }

    /// The names that set it apart from other code.
    pub(super) fn marks(&self, closeness: Closeness) -> Vec<&String> {
        let tokens: Vec<_> = match closeness {
            Closeness::Call => self.call.iter().collect(),
            Closeness::Expression => self.fixed().collect(),
            Closeness::Line => self.line.iter().collect(),
        };
        let is_mark = |it: &&String| it.len() > 1 && is_name(it) && !is_one_of(it, EVERYDAY);
        tokens.into_iter().filter(is_mark).collect()
    }

    /// Whether it is `thing.method()` or `self.…`, where the thing may be of any type.
    pub(super) fn is_on_unknown_type(&self) -> bool {
        match &self.expression[..] {
            [Piece::Exactly(first), ..] => first == "self" || first == "this",
            pieces => pieces.len() == 5 && self.fixed().any(|it| it == "("),
        }
    }

    /// Whether it calls `module.function(`.
    pub(super) fn is_qualified_call(&self) -> bool {
        self.call.len() > 2
            && matches!(self.expression[0], Piece::Exactly(_))
            && is_name(&self.call[0])
    }

    /// Whether it is about a call, and the fix owes nothing to its place: it involves no `self`
    /// and no further variable, and swaps a function only for a variant of it.
    pub(super) fn holds_anywhere(&self) -> bool {
        self.is_self_contained
            && self.fixed().any(|it| it == "(")
            && !self.fixed().any(|it| it == "self" || it == "this")
    }

    /// Whether each name that it took out gave way to a variant. `info` for `warn` is a choice that
    /// the copy may have made rightly.
    pub(super) fn keeps_its_functions(&self) -> bool {
        let mut gone = self.removed.iter().filter(|it| is_name(it));
        gone.all(|name| self.inserted.iter().any(|new| are_variants(name, new)))
    }

    /// Whether it only passes a value through a further call, which suits what is done with it there.
    pub(super) fn wraps(&self) -> bool {
        self.removed.is_empty() && self.adds_a_call
    }

    /// A text that is not passed as a named setting is data for that one call.
    pub(super) fn adds_a_text(&self) -> bool {
        self.inserted.iter().any(|it| is_string(it)) && !self.inserted.iter().any(|it| is_name(it))
    }

    /// Such a test is about where its values come from, which differs from place to place.
    pub(super) fn adds_a_condition(&self) -> bool {
        self.inserted.iter().any(|it| is_one_of(it, "? if && and"))
    }

    /// The same for two fixes that differ only in their variables.
    pub(super) fn identity(&self) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Exactly(token) => token.clone(),
            Piece::Variable(_) => "_".into(),
        };
        match self.call.is_empty() {
            true => self.expression.iter().map(piece).collect::<Vec<_>>().join(" "),
            false => self.call.concat(),
        }
    }

    pub(super) fn closeness(&self, line: &[String]) -> Option<Closeness> {
        // `load(` is not `json.load(`.
        let starts = || (0..line.len()).filter(|&at| at == 0 || !is_accessor(&line[at - 1]));
        let defines = |at: usize| at > 0 && is_one_of(&line[at - 1], "def fn func function");
        if line == self.line {
            Some(Closeness::Line)
        } else if starts().any(|at| !defines(at) && self.starts(&line[at..])) {
            Some(Closeness::Expression)
        } else {
            let is_call = |at: usize| !defines(at) && line[at..].starts_with(&self.call);
            (!self.call.is_empty() && starts().any(is_call)).then_some(Closeness::Call)
        }
    }

    fn starts(&self, tokens: &[String]) -> bool {
        let mut bound: Vec<(&String, &String)> = Vec::new();
        let is_closed = self.expression.last() == Some(&Piece::Exactly(")".into()));
        let ends_there = tokens.len() == self.expression.len();
        (ends_there || is_closed && tokens.len() > self.expression.len())
            && self.expression.iter().zip(tokens).all(|(piece, token)| match piece {
                Piece::Exactly(expected) => expected == token,
                Piece::Variable(name) => {
                    bound.push((name, token));
                    is_name(token) && bound.iter().all(|(a, b)| (*a == name) == (*b == token))
                }
            })
    }

    /// Whether code has what the fix brought in.
    pub(super) fn is_mended_in(&self, code: &[String]) -> bool {
        let new = || self.inserted.iter().filter(|it| !self.line.contains(it));
        let has_names = new().any(|it| is_name(it));
        let mut marks = new().filter(|it| is_name(it) || !has_names && is_string(it)).peekable();
        marks.peek().is_some() && marks.all(|mark| code.contains(mark))
    }
}

/// The line with a gap for each variable.
pub(super) fn shape(line: &[String]) -> Vec<Option<&String>> {
    (0..line.len()).map(|at| (!is_variable(line, at)).then(|| &line[at])).collect()
}

/// A name that is neither called, nor a member, nor a type or constant, nor a keyword argument.
fn is_variable(tokens: &[String], at: usize) -> bool {
    let after = |steps: usize| tokens.get(at + steps).map_or("", String::as_str);
    let before = at.checked_sub(1).map_or("", |it| &tokens[it]);
    // In `yaml.load(`, the first name says whose `load` it is.
    let is_owner =
        is_accessor(after(1)) && after(3) == "(" && word_count(after(2)) == 1 || after(1) == "::";
    let is_keyword_argument = after(1) == "=" && matches!(before, "(" | ",");
    is_name(&tokens[at])
        && !tokens[at].starts_with(char::is_uppercase)
        && !is_accessor(before)
        && !matches!(after(1), "(" | "!")
        && !is_owner
        && !is_keyword_argument
}

/// The smallest call that holds `changed`, from its first name, and where its parenthesis opens.
fn enclosing_call(tokens: &[String], changed: &Range<usize>) -> Option<(Range<usize>, usize)> {
    let calls = (1..tokens.len()).filter(|&at| tokens[at] == "(" && is_name(&tokens[at - 1]));
    let calls = calls.filter_map(|open| {
        let mut start = open - 1;
        while start >= 2
            && is_accessor(&tokens[start - 1])
            && tokens[start - 2].starts_with(char::is_alphabetic)
        {
            start -= 2;
        }
        let mut depth = 0;
        let closes = |token: &String| {
            depth += i32::from(token == "(") - i32::from(token == ")");
            depth == 0
        };
        let end = tokens[open..].iter().position(closes).map_or(tokens.len(), |it| open + it + 1);
        let is_chained = start > 0 && is_accessor(&tokens[start - 1]);
        let is_inside = match changed.is_empty() {
            true => start < changed.start && changed.start < end,
            false => start <= changed.start && changed.end <= end,
        };
        (is_inside && !is_chained).then_some((start..end, open))
    });
    calls.min_by_key(|(span, _)| span.len())
}

/// The line without a leading `return` or assignment that the fix left alone.
fn value(tokens: &[String], changed: &Range<usize>) -> Range<usize> {
    let mut front = tokens[..changed.start].iter().take_while(|it| *it != "(");
    let start =
        front.position(|it| matches!(it.as_str(), "=" | ":=" | "return")).map_or(0, |it| it + 1);
    if tokens.len() - start >= 5 { start..tokens.len() } else { 0..tokens.len() }
}
