//! Documentation that a program shows or reads at run time.

use super::format::Language;
use crate::words::is_exactly_one_of;

/// Any macro or decorator is handed the documentation of its item. These are known to ignore it.
const DEAF_ATTRIBUTES: &str = "allow warn deny forbid expect cfg doc inline cold must_use repr \
    deprecated non_exhaustive track_caller path link link_name no_mangle export_name unsafe used \
    target_feature macro_export macro_use proc_macro proc_macro_derive proc_macro_attribute \
    global_allocator automatically_derived stable unstable test bench ignore should_panic default \
    main skip serde error from source async_trait instrument pin pin_project rstest case";
const DEAF_DERIVES: &str = "Debug Clone Copy Default PartialEq Eq PartialOrd Ord Hash Serialize \
    Deserialize Error Arbitrary Zeroize Pod Zeroable";
const DEAF_DECORATORS: &str = "property setter getter deleter staticmethod classmethod \
    abstractmethod abstractproperty cached_property cache lru_cache wraps contextmanager \
    asynccontextmanager dataclass total_ordering singledispatch overload override final \
    runtime_checkable unique deprecated fixture parametrize skip skipif skipIf skipUnless xfail";
/// Endings of base classes that publish a subclass's docstring as help or in a schema.
const PUBLISHING_BASES: &str =
    "Model Schema Settings Serializer View ViewSet Resource Command Tool Signature ObjectType";
const PYTHON_LIBRARIES: &str =
    "docopt typer fire argh defopt cyclopts clize plac cmd cmd2 ply dspy";
const OWN_SOURCE: &str = "open(__file__ (__file__).read (__file__).open getsource( getcomments( \
    read(__FILE__ readlines(__FILE__ foreach(__FILE__ open(__FILE__ read($0 readlines($0 \
    readFileSync(__filename readFile(__filename";

fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(super) fn rust_attribute_reads_docs(attribute: &str) -> bool {
    let inner = attribute.trim_start_matches(['#', '[']).trim_end_matches(']');
    let mut pending = vec![inner];
    // Each nested `cfg_attr` is scanned again, so their number is bounded.
    let mut conditions_left = 8;
    while let Some(meta) = pending.pop() {
        let (path, arguments) = meta.split_once(['(', '=']).unwrap_or((meta, ""));
        let arguments = arguments.trim_end();
        let arguments = arguments.strip_suffix(')').unwrap_or(arguments);
        let is_deaf = match identifiers(path).next_back() {
            None => true,
            Some(_) if is_for_the_toolchain(path) => true,
            Some("cfg_attr") if conditions_left > 0 => {
                conditions_left -= 1;
                pending.extend(top_level_items(arguments).skip(1));
                true
            }
            Some("derive") => top_level_items(arguments)
                .filter_map(|path| identifiers(path).next_back())
                .all(|name| is_exactly_one_of(name, DEAF_DERIVES)),
            Some(name) => is_exactly_one_of(name, DEAF_ATTRIBUTES),
        };
        if !is_deaf {
            return true;
        }
    }
    false
}

fn is_for_the_toolchain(attribute_path: &str) -> bool {
    identifiers(attribute_path).next().is_some_and(|root| {
        root.starts_with("rustc_") || is_exactly_one_of(root, "diagnostic clippy rustfmt")
    })
}

fn top_level_items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    list.split(move |c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0 && !is_quoted
    })
}

pub(super) fn python_decorator_reads_docs(decorator: &str) -> bool {
    let callee = decorator.split('(').next().unwrap_or(decorator);
    // `app.patch` is an HTTP route.
    let is_for_tests = ["@patch", "@mock.", "@unittest.", "@pytest."]
        .iter()
        .any(|start| callee.starts_with(start));
    !is_for_tests
        && identifiers(callee)
            .next_back()
            .is_none_or(|name| !is_exactly_one_of(name, DEAF_DECORATORS))
}

/// The bases of the class that this line of Python opens.
fn bases(line: &str) -> impl Iterator<Item = &str> {
    let class = line.trim_start().strip_prefix("class ").and_then(|class| class.split_once('('));
    identifiers(class.map_or("", |(_, bases)| bases))
}

/// Whether the docstrings of this module's classes may be read at run time. One such base counts
/// for all of them, since they may inherit from each other.
pub(super) fn reads_class_docstrings(module: &str) -> bool {
    let publishes = |base: &str| PUBLISHING_BASES.split(' ').any(|ending| base.ends_with(ending));
    module.contains("pydantic") || module.lines().flat_map(bases).any(publishes)
}

/// Whether any docstring of this Python module may be read at run time.
pub(super) fn reads_docstrings(module: &str) -> bool {
    let has_reader = |line: &str| {
        let line = line.trim_start();
        let is_reader = |path: &str| {
            identifiers(path)
                .next()
                .is_some_and(|library| is_exactly_one_of(library, PYTHON_LIBRARIES))
        };
        // Parser generators take a rule from the docstring of such a function.
        let is_grammar_rule = line.starts_with("def p_") || line.starts_with("def t_");
        line.strip_prefix("import ").is_some_and(|paths| paths.split(',').any(is_reader))
            || line.strip_prefix("from ").is_some_and(is_reader)
            || bases(line).any(|base| base == "Cmd")
            || is_grammar_rule
    };
    module.contains("__doc__") || module.contains("getdoc(") || module.lines().any(has_reader)
}

/// Whether any comment of this file may end up in its output.
pub(super) fn reads_comments(source: &str, language: Language) -> bool {
    let prints_itself = |line: &str| {
        ["$0", "${0}", "BASH_SOURCE"].iter().any(|name| line.contains(name))
            && identifiers(line).any(|word| is_exactly_one_of(word, "sed grep awk head tail cat"))
    };
    match language {
        Language::Shell => source.lines().any(prints_itself),
        Language::Go => source.contains("+kubebuilder:") || source.contains("swagger:model"),
        Language::Python | Language::Ruby | Language::JavaScript | Language::TypeScript => {
            // A test opens itself only to have some file at hand.
            OWN_SOURCE.split(' ').any(|read| source.contains(read)) && !source.contains("def test_")
        }
        _ => false,
    }
}
