//! Finds the comments, docstrings and literals in the syntax tree of a source file.

use std::ops::Range;

use tree_sitter::Node;

use super::RegionKind::{Behaviour, Literal};
use super::canvas::Canvas;
use super::format::Language;
use super::{Unparsed, comment, grammar, help_text};

struct Walker<'a, 'c> {
    canvas: &'c mut Canvas<'a>,
    language: Language,
    /// Comments not painted yet, because the next one may continue them.
    comments: Vec<Range<usize>>,
    /// Rust joins the doc comments of an item across its attributes and plain comments.
    rustdoc: Vec<Range<usize>>,
    /// Every doc comment of Rust, since no macro sees a plain one.
    all_rustdoc: Vec<Range<usize>>,
    /// The end of the last token that was not a comment or a Rust attribute.
    code_end: usize,
    /// An attribute or decorator has made the next item's documentation into run-time text.
    next_item_is_published: bool,
    published: Vec<Range<usize>>,
    docstrings_are_read: bool,
    class_docstrings_are_read: bool,
}

pub(super) fn paint(canvas: &mut Canvas<'_>, language: Language) -> Result<(), Unparsed> {
    let text = canvas.text;
    let tree = grammar::parse(text, language)?;
    let mut walker = Walker {
        canvas,
        language,
        comments: Vec::new(),
        rustdoc: Vec::new(),
        all_rustdoc: Vec::new(),
        code_end: 0,
        next_item_is_published: false,
        published: Vec::new(),
        docstrings_are_read: language == Language::Python && help_text::reads_docstrings(text),
        class_docstrings_are_read: language == Language::Python
            && help_text::reads_class_docstrings(text),
    };
    let mut cursor = tree.walk();
    'walk: loop {
        if walker.enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
        }
    }
    walker.flush();
    let mut published = walker.published;
    if language == Language::Rust {
        let is_published = |comment: &Range<usize>| {
            let item = published.get(published.partition_point(|item| item.end <= comment.start));
            item.is_some_and(|item| item.start <= comment.start)
        };
        published = walker.all_rustdoc.into_iter().filter(is_published).collect();
    }
    for range in published {
        canvas.demote(range);
    }
    if help_text::reads_comments(text, language) {
        canvas.demote(canvas.all());
    }
    Ok(())
}

impl Walker<'_, '_> {
    /// Returns whether the node's children need a visit.
    fn enter(&mut self, node: Node<'_>) -> bool {
        let range = node.byte_range();
        let Some(source) = self.canvas.text.get(range.clone()) else { return false };
        let kind = if node.is_named() { node.kind() } else { "" };
        match kind {
            "comment" | "line_comment" | "block_comment" => {
                self.comment(range.start..range.start + source.trim_end_matches('\n').len());
                return false;
            }
            "attribute_item" => {
                self.next_item_is_published |= help_text::rust_attribute_reads_docs(source);
                if source.contains("```") {
                    // The fence that it opens or closes is not among the comments.
                    self.next_item_is_published = true;
                }
                self.paint_attribute_strings(range);
                return false;
            }
            "decorator" if self.language == Language::Python => {
                self.next_item_is_published |= help_text::python_decorator_reads_docs(source);
            }
            "function_definition" | "class_definition" if self.language == Language::Python => {
                self.python_definition(node);
            }
            "import_declaration" if self.language == Language::Go => self.cgo_preamble(source),
            "import_spec" if source == "\"C\"" => self.cgo_preamble(source),
            "expression_statement" if self.language == Language::Python && self.docstring(node) => {
                return false;
            }
            _ if self.language == Language::Rust && self.next_item_is_published => {
                self.publish(self.code_end..range.end);
            }
            "token_tree" if self.language == Language::Rust => self.publish(range.clone()),
            _ => {}
        }
        let kind = match kind {
            "hash_bang_line" | "shebang" | "html_comment" | "uninterpreted" => Some(Behaviour),
            _ if is_literal(kind) => Some(Literal),
            _ => None,
        };
        if kind.is_none() && node.child_count() > 0 {
            return true;
        }
        self.flush();
        self.code_end = range.end;
        if let Some(kind) = kind {
            self.canvas.paint(range, kind);
        }
        false
    }

    fn publish(&mut self, range: Range<usize>) {
        self.next_item_is_published = false;
        if self.published.last().is_none_or(|last| last.end < range.end) {
            self.published.push(range);
        }
    }

    fn paint_attribute_strings(&mut self, attribute: Range<usize>) {
        let source = &self.canvas.text[attribute.clone()];
        if let (Some(first), Some(last)) = (source.find('"'), source.rfind('"')) {
            self.canvas.paint(attribute.start + first..attribute.start + last + 1, Literal);
        }
    }

    fn comment(&mut self, range: Range<usize>) {
        let text = self.canvas.text;
        let source = &text[range.clone()];
        if self.language == Language::Rust && comment::is_rustdoc(source) {
            let is_inner = |comment: &Range<usize>| text.as_bytes()[comment.start + 2] == b'!';
            if self.rustdoc.last().is_some_and(|last| is_inner(last) != is_inner(&range)) {
                self.code_end = self.rustdoc.last().map_or(self.code_end, |last| last.end);
                self.flush();
            }
            self.all_rustdoc.push(range.clone());
            self.rustdoc.push(range);
            return;
        }
        let continues = |last: &Range<usize>| {
            let gap = text.get(last.end..range.start).unwrap_or_default();
            gap.trim_matches([' ', '\t']) == "\n"
                && (self.language == Language::Go
                    || !(source.starts_with("/*") || text[last.clone()].starts_with("/*")))
        };
        if !self.comments.last().is_some_and(continues) {
            self.flush_plain_comments();
        }
        self.comments.push(range);
    }

    fn flush_plain_comments(&mut self) {
        if !self.comments.is_empty() {
            comment::paint_group(self.canvas, &std::mem::take(&mut self.comments), self.language);
        }
    }

    fn flush(&mut self) {
        self.flush_plain_comments();
        if !self.rustdoc.is_empty() {
            comment::paint_group(self.canvas, &std::mem::take(&mut self.rustdoc), self.language);
        }
    }

    /// The comment before `import "C"` is compiled as C.
    fn cgo_preamble(&mut self, import: &str) {
        if import.contains("\"C\"") {
            for range in std::mem::take(&mut self.comments) {
                self.canvas.paint(range, Behaviour);
            }
        }
    }

    fn python_definition(&mut self, definition: Node<'_>) {
        let is_read_class =
            self.class_docstrings_are_read && definition.kind() == "class_definition";
        if (std::mem::take(&mut self.next_item_is_published) || is_read_class)
            && let Some(first) = definition.child_by_field_name("body").and_then(|b| b.child(0))
            && docstring_body(first, self.canvas.text).is_some()
        {
            self.publish(first.byte_range());
        }
    }

    fn docstring(&mut self, statement: Node<'_>) -> bool {
        let Some(body) = docstring_body(statement, self.canvas.text) else { return false };
        self.flush();
        comment::paint_docstring(self.canvas, statement.byte_range(), body);
        if self.docstrings_are_read {
            self.canvas.demote(statement.byte_range());
        }
        true
    }
}

/// The text between the quotes, if the statement is nothing but a plain string.
fn docstring_body(statement: Node<'_>, text: &str) -> Option<Range<usize>> {
    let is_lone = statement.kind() == "expression_statement" && statement.child_count() == 1;
    let string = statement.child(0).filter(|child| is_lone && child.kind() == "string")?;
    let opening = string.child(0)?.byte_range();
    let closing = string.child(string.child_count().checked_sub(1)?)?.byte_range();
    let is_plain = text.get(opening.clone())?.chars().all(|c| "rRuU\"'".contains(c));
    let body = opening.end..closing.start;
    (is_plain && text.get(body.clone()).is_some()).then_some(body)
}

fn is_literal(kind: &str) -> bool {
    matches!(
        kind,
        "string"
            | "string_literal"
            | "raw_string"
            | "raw_string_literal"
            | "interpreted_string_literal"
            | "ansi_c_string"
            | "system_lib_string"
            | "string_array"
            | "template_string"
            | "heredoc_body"
            | "regex"
            | "regex_pattern"
            | "jsx_text"
    )
}
