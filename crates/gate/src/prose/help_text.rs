//! Documentation that a program shows or reads at run time.

use super::format::Language;

/// Rust attributes and derives that turn doc comments into help, messages or schemas.
const RUST_READERS: &str = "Parser Args Subcommand ValueEnum ArgEnum Clap clap command StructOpt \
    structopt FromArgs argh Options Bpaf bpaf JsonSchema ToSchema IntoParams OpenApi utoipa \
    Display displaydoc Documented DocumentedFields EnumMessage SimpleObject InputObject Object \
    GraphQLObject graphql_object pyclass pyfunction pymethods pymodule tool";
/// Python decorators that publish a docstring as help, an API description or a model's tool.
const PYTHON_READERS: &str = "command group callback subcommand task tool function_tool prompt \
    resource route get post put patch delete api_view action";
const PYTHON_LIBRARIES: &str =
    "docopt typer fire argh defopt cyclopts clize plac cmd cmd2 ply dspy";

fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub(super) fn rust_attribute_reads_docs(attribute: &str) -> bool {
    identifiers(attribute).any(|word| is_one_of(RUST_READERS, word))
}

pub(super) fn python_decorator_reads_docs(decorator: &str) -> bool {
    let callee = decorator.split('(').next().unwrap_or(decorator);
    // `mock.patch` is no HTTP route.
    !matches!(callee, "@patch" | "@mock.patch")
        && (callee.starts_with("@click.")
            || identifiers(callee).next_back().is_some_and(|name| is_one_of(PYTHON_READERS, name)))
}

/// Whether any docstring of this Python module may be read at run time.
pub(super) fn reads_docstrings(module: &str) -> bool {
    let imports_reader = |line: &str| {
        let line = line.trim_start();
        let names = line.strip_prefix("import ").or_else(|| line.strip_prefix("from "));
        let library = names.and_then(|names| identifiers(names).next());
        library.is_some_and(|library| is_one_of(PYTHON_LIBRARIES, library))
    };
    module.contains("__doc__") || module.contains("getdoc(") || module.lines().any(imports_reader)
}

/// Whether any comment of this file may end up in its output.
pub(super) fn reads_comments(source: &str, language: Language) -> bool {
    let prints_itself = |line: &str| {
        ["$0", "${0}", "BASH_SOURCE"].iter().any(|name| line.contains(name))
            && identifiers(line).any(|word| is_one_of("sed grep awk head tail cat", word))
    };
    match language {
        Language::Shell => source.lines().any(prints_itself),
        Language::Go => source.contains("+kubebuilder:") || source.contains("swagger:model"),
        _ => false,
    }
}
