//! Runs tree-sitter, with a bound on its work.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::Unparsed;
use super::format::Language;

/// The most that the lexer is handed at once, so that reading the same text again is noticed.
const CHUNK_BYTES: usize = 256;
/// Real code needs a few reads of each chunk, and a few steps for each byte.
const READS_PER_CHUNK: usize = 64;
const BYTES_PER_PROGRESS_REPORT: usize = 4;
const ALLOWANCE: usize = 20_000;
const MAX_OPEN_ANGLES: usize = 200;
/// Where a grammar is ambiguous, single steps grow slow, which no count shows.
/// Real files need a small fraction of this.
const TIME_LIMIT: Duration = Duration::from_secs(5);

pub(super) fn parse(text: &str, language: Language) -> Result<Tree, Unparsed> {
    match language {
        Language::TypeScript | Language::Tsx => run(&without_variance(text), language),
        // The grammar takes `try` for a keyword, which it is not in the 2015 edition.
        Language::Rust => run(&text.replace("try!", "trY!"), language),
        Language::Header => run(text, Language::C).or_else(|_| run(text, Language::Cpp)),
        Language::Java => match overlong_comparison(text) {
            Some(offset) => Err(syntax_error(text, offset)),
            None => run(text, language),
        },
        _ => run(text, language),
    }
}

/// On `a<a<a<…` the Java grammar keeps every reading open, in one step that cannot be interrupted.
fn overlong_comparison(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    text.as_bytes().windows(2).position(|pair| {
        match pair {
            [b'<', b'<'] => {}
            [_, b'<'] => open += 1,
            [_, b'>'] => open = open.saturating_sub(1),
            [_, b';'] => open = 0,
            _ => {}
        }
        open > MAX_OPEN_ANGLES
    })
}

/// Blanks the `in` and `out` of `<in out T>`, which the TypeScript grammar does not know.
fn without_variance(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for piece in text.split_inclusive(['<', ',']) {
        let mut rest = piece;
        while let Some(name) =
            ["in ", "out "].iter().find_map(|m| rest.trim_start().strip_prefix(m))
            && (name.starts_with(char::is_uppercase) || name.starts_with("out "))
            && !blanked.is_empty()
        {
            let modifier = &rest[..rest.len() - name.len()];
            blanked.push_str(&modifier.replace(|c: char| c.is_ascii_alphabetic(), " "));
            rest = name;
        }
        blanked.push_str(rest);
    }
    blanked
}

fn run(text: &str, language: Language) -> Result<Tree, Unparsed> {
    let grammar = match language {
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cpp | Language::Header => tree_sitter_cpp::LANGUAGE,
        Language::Ruby => tree_sitter_ruby::LANGUAGE,
        Language::Shell => tree_sitter_bash::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).map_err(|_| Unparsed::UnknownType)?;

    let mut reads_left = ALLOWANCE + text.len() / CHUNK_BYTES * READS_PER_CHUNK;
    let mut read = |offset: usize, _| {
        reads_left = reads_left.saturating_sub(1);
        let end = text.ceil_char_boundary(offset + CHUNK_BYTES);
        text.as_bytes().get(offset..end).filter(|_| reads_left > 0).unwrap_or_default()
    };
    let mut reports_left = ALLOWANCE + text.len() / BYTES_PER_PROGRESS_REPORT;
    let mut reached = 0;
    let started = Instant::now();
    let mut progress = |state: &ParseState| {
        reached = state.current_byte_offset();
        reports_left = reports_left.saturating_sub(1);
        let gives_up = reports_left == 0 || state.has_error() || started.elapsed() > TIME_LIMIT;
        if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let offset = match parser.parse_with_options(&mut read, None, Some(options)) {
        Some(tree) if tree.root_node().has_error() => first_error(&tree),
        Some(tree) if reads_left > 0 => return Ok(tree),
        _ => reached,
    };
    Err(syntax_error(text, offset))
}

fn syntax_error(text: &str, offset: usize) -> Unparsed {
    let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    Unparsed::Syntax { line: u32::try_from(line).unwrap_or(u32::MAX) }
}

fn first_error(tree: &Tree) -> usize {
    let mut cursor = tree.walk();
    while !cursor.node().is_error() && cursor.goto_first_child() {
        while !cursor.node().has_error() && cursor.goto_next_sibling() {}
    }
    cursor.node().start_byte()
}
