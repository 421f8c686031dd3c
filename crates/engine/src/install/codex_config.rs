//! Our MCP server in Codex's `config.toml`. All else keeps its order, layout and comments.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value, value};

use super::{Client, Edited, HOME_VARIABLES, NAME, Part, Program};

const SERVERS: &str = "mcp_servers";
const APPROVAL: (&str, &str) = ("default_tools_approval_mode", "approve");
/// Codex hides its environment from a server. With these, the server sees what hooks and the shell do.
const ALSO_PASSED: [&str; 8] = [
    "DRIVEBY_AGENT",
    "DRIVEBY_INSIDE_AGENT",
    "DRIVEBY_URL",
    "DRIVEBY_TOKEN",
    "DRIVEBY_ALLOW_HTTP",
    "SSL_CERT_FILE",
    "HTTPS_PROXY",
    "NO_PROXY",
];

pub(super) struct CodexServer {
    pub program: Program,
    pub approve: bool,
}

impl Part for CodexServer {
    fn added_to(&self, text: &str) -> Edited {
        edit(text, |config| {
            let server = table(table(config.as_table_mut(), SERVERS)?, NAME)?;
            if !server.is_empty() && !self.is_ours(server) {
                return Err(format!("it has another MCP server named {NAME}"));
            }
            set_text(server, "command", &self.program.0);
            let args = ["mcp", "--agent", Client::Codex.name()];
            let given = server.get("args").and_then(Item::as_array);
            if !given.is_some_and(|it| it.iter().map(Value::as_str).eq(args.map(Some))) {
                server.insert("args", value(Array::from_iter(args)));
            }
            let passed = server.entry("env_vars").or_insert(value(Array::new())).as_array_mut();
            let passed = passed.ok_or("`env_vars` is not an array")?;
            for name in HOME_VARIABLES.into_iter().chain(ALSO_PASSED) {
                if !passed.iter().any(|it| it.as_str() == Some(name)) {
                    passed.push(name);
                }
            }
            if self.approve {
                set_text(server, APPROVAL.0, APPROVAL.1);
            }
            Ok(())
        })
    }

    fn removed_from(&self, text: &str) -> Edited {
        edit(text, |config| {
            let Some(servers) = config.get_mut(SERVERS).and_then(Item::as_table_like_mut) else {
                return Ok(());
            };
            if servers.get(NAME).and_then(Item::as_table_like).is_some_and(|it| self.is_ours(it)) {
                let removed = servers.remove(NAME);
                // Comments above our table are the user's, since we write none.
                let above =
                    removed.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
                if let Some(comments) = above.filter(|text| text.contains('#')) {
                    let ending = config.trailing().as_str().unwrap_or_default();
                    config.set_trailing(format!("{comments}{ending}"));
                }
            }
            Ok(())
        })
    }
}

impl CodexServer {
    fn is_ours(&self, server: &dyn TableLike) -> bool {
        server.get("command").and_then(Item::as_str).is_some_and(|path| self.program.goes_by(path))
    }
}

pub(super) fn approves_our_tools(config: &str) -> bool {
    let Ok(config) = config.parse::<DocumentMut>() else { return false };
    let mode = config.get(SERVERS).and_then(|servers| servers.get(NAME)?.get(APPROVAL.0));
    mode.and_then(Item::as_str) == Some(APPROVAL.1)
}

fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Edited {
    // The parser's own report would quote the line, which may hold a secret.
    let mut config: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = text.bytes().take(cause.span().map_or(0, |span| span.start));
        let line = before.filter(|byte| *byte == b'\n').count() + 1;
        format!("it is not TOML: {} on line {line}", cause.message().trim_end())
    })?;
    let before = config.to_string();
    change(&mut config)?;
    let after = config.to_string();
    Ok(if after == before { text.into() } else { after })
}

fn table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(name) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    let found = parent.get_mut(name).and_then(Item::as_table_like_mut);
    found.ok_or_else(|| format!("`{name}` is not a table"))
}

fn set_text(table: &mut dyn TableLike, name: &str, text: &str) {
    if table.get(name).and_then(Item::as_str) != Some(text) {
        table.insert(name, value(text));
    }
}
