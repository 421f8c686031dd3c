//! The shapes that one trimmed line of text can have. Each `after_…` returns the prose that
//! follows the markup, as a suffix of the line.

use crate::words::is_exactly_one_of;

const SECTIONS: &str = "Args|Arguments|Keyword Args|Keyword Arguments|Parameters|Params|\
    Attributes|Returns|Return|Yields|Raises|Throws|Note|Notes|Warning|Warnings|Todo|TODO|NOTE";
/// Documentation tags that a name follows, and those that prose follows at once.
const NAMING_TAGS: &str = "param tparam arg argument property prop throws exception raise \
    template typeParam retval option yieldparam";
const PROSE_TAGS: &str = "return returns yields brief details note remarks remark summary \
    description desc deprecated todo warning file fileoverview apiNote implNote implSpec";
const PROSE_FIELDS: &str = "param parameter arg argument key keyword var ivar cvar return returns \
    raise raises except exception yield yields note";
const STATEMENTS: &str = "import return raise throw let var const use package del assert print \
    echo export require goto unset cd";

fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// An underline, overline or divider.
pub(super) fn is_rule(line: &str) -> bool {
    let bytes = line.as_bytes();
    bytes.len() >= 3 && bytes[0].is_ascii_punctuation() && bytes.iter().all(|&b| b == bytes[0])
}

pub(super) fn is_table_border(line: &str) -> bool {
    let consists_of = |marks: &str| line.chars().all(|c| marks.contains(c));
    (line.starts_with("+-") && line.ends_with("-+") && consists_of("+-="))
        || (line.starts_with("==") && line.contains(' ') && consists_of("= "))
}

/// The backticks or tildes that open a fenced block.
pub(super) fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| &line[..length])
}

/// What ends the Doxygen block that this line opens.
pub(super) fn verbatim_closer(line: &str) -> Option<&'static str> {
    let name = line.strip_prefix(['@', '\\'])?.split([' ', '{']).next()?;
    match name {
        "code" => Some("endcode"),
        "verbatim" => Some("endverbatim"),
        "dot" => Some("enddot"),
        _ => None,
    }
}

/// A heading such as `Args:`, below which indented text is prose and not an example.
pub(super) fn is_section(line: &str) -> bool {
    line.strip_suffix(':').is_some_and(|name| SECTIONS.split('|').any(|known| known == name))
}

pub(super) fn after_bullet(line: &str) -> Option<&str> {
    let (mark, rest) = split_word(line);
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| {
        let number = number.trim_start_matches('(');
        number == "#" || (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
    });
    (is_number || matches!(mark, "-" | "*" | "+" | "•")).then_some(rest)
}

/// `@param {type} name prose`, as in JSDoc, Javadoc, Doxygen and YARD.
pub(super) fn after_tag(line: &str) -> Option<&str> {
    let (tag, rest) = split_word(line.strip_prefix(['@', '\\'])?);
    let tag = tag.split(['[', ':']).next()?;
    Some(if is_exactly_one_of(tag, NAMING_TAGS) {
        after_type(split_word(after_type(rest)).1)
    } else if is_exactly_one_of(tag, PROSE_TAGS) {
        after_type(rest)
    } else {
        ""
    })
}

fn after_type(text: &str) -> &str {
    if !text.starts_with(['{', '[']) {
        return text;
    }
    let mut depth = 0_usize;
    let end = text.bytes().position(|byte| {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    end.map_or("", |end| text[end + 1..].trim_start())
}

/// `:param name: prose`, as in Sphinx. The value of any other field or option is not prose.
pub(super) fn after_field(line: &str) -> Option<&str> {
    let (field, rest) = line.strip_prefix(':')?.split_once(':')?;
    let is_role = !rest.is_empty() && !rest.starts_with(' ');
    (!is_role).then(|| if is_exactly_one_of(split_word(field).0, PROSE_FIELDS) { rest } else { "" })
}

/// `name (type): prose`, as in a Google docstring.
pub(super) fn after_entry_name(line: &str) -> Option<&str> {
    let (name, rest) = line.split_once(':')?;
    let after_name = split_word(name).1;
    (after_name.is_empty() || after_name.starts_with('(')).then_some(rest)
}

/// Commented-out code, or a signature such as NumPy's `name : type`.
pub(super) fn looks_like_code(line: &str) -> bool {
    let (first, rest) = split_word(line);
    let (second, tail) = split_word(rest);
    let is_operator = |word| matches!(word, "=" | ":=" | "+=" | "-=" | "|=" | "==" | "!=");
    let words = line.split_whitespace().count();
    let is_call = first.split_once('(').is_some_and(|(name, _)| !name.is_empty());
    let is_short = words <= 4;
    line.ends_with('{')
        || line.starts_with('}')
        || (line.ends_with(';') && (words <= 3 || line.ends_with(");") || line.contains('=')))
        || (is_operator(second) && (words <= 6 || line.ends_with([')', ']', ','])))
        || (second == ":" && is_short && !first.starts_with(char::is_uppercase))
        || (is_call && line.ends_with([')', ',']) && !first.starts_with(char::is_uppercase))
        || (is_exactly_one_of(first, STATEMENTS) && (words == 2 || is_operator(split_word(tail).0)))
        || (first == "from" && tail.starts_with("import "))
        || (is_exactly_one_of(first, "if elif while for def class with")
            && is_short
            && line.ends_with(':'))
        || is_exactly_one_of(first, "#include #define #if #ifdef #ifndef sudo")
}
