//! A `SKILL.md`: YAML front matter between two lines of `---`, then Markdown.

use super::node::{Malformed, Node};

#[derive(Clone, Debug)]
pub struct Skill {
    pub(crate) fields: Node,
    /// All that follows the front matter.
    pub body: String,
    /// The line on which the body starts.
    pub body_line: u32,
}

impl Skill {
    /// Reads the front matter as strict YAML, as the strictest harness does.
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let is_fence = |line: &&str| line.trim_end() == "---";
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        if !lines.first().is_some_and(is_fence) {
            return Err(Malformed::new(1, "the file does not start with a line of `---`"));
        }
        let unclosed = || Malformed::new(1, "no second line of `---` closes it");
        let close = 1 + lines[1..].iter().position(is_fence).ok_or_else(unclosed)?;
        // With the opening line, YAML's line numbers are the file's.
        let fields = Node::from_yaml(&lines[..close].concat())
            .map_err(|error| Malformed { line: error.line.clamp(1, close as u32), ..error })?;
        if fields.entries().is_none() {
            return Err(Malformed::new(1, "it holds no `key: value` fields"));
        }
        if let Some((key, node)) = fields.repeated().next() {
            return Err(Malformed::new(node.line, format!("`{key}` is given twice")));
        }
        Ok(Self { fields, body: lines[close + 1..].concat(), body_line: close as u32 + 2 })
    }

    pub fn name(&self) -> Option<&str> {
        self.scalar("name")
    }

    pub fn description(&self) -> Option<&str> {
        self.scalar("description")
    }

    /// A field of the front matter, trimmed, unless it is a list, a map or blank.
    pub fn scalar(&self, key: &str) -> Option<&str> {
        let node = self.fields.get(key)?;
        Some(node.text().or(node.literal())?.trim()).filter(|text| !text.is_empty())
    }

    /// The first line, if there is no such field.
    pub(crate) fn line_of(&self, key: &str) -> u32 {
        self.fields.get(key).map_or(1, |node| node.line)
    }
}
