//! A page of the manual, taken apart.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub(super) struct Page {
    /// From the repository's root.
    pub name: String,
    pub blocks: Vec<Block>,
    pub spans: Vec<String>,
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

pub(super) struct Block {
    pub language: String,
    pub text: String,
}

impl Page {
    pub(super) fn all() -> Vec<Self> {
        let files = fs::read_dir(super::root().join("docs")).unwrap();
        let names = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
        let names = names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]);
        names.map(Self::read).collect()
    }

    pub(super) fn read(name: impl AsRef<Path>) -> Self {
        let markdown = fs::read_to_string(super::root().join(&name)).unwrap();
        let mut page = Self { name: name.as_ref().display().to_string(), ..Self::default() };
        let mut text = String::new();
        let mut language = String::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(name) => name.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { language: language.clone(), text: text.clone() });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Code(span) => {
                    text += &span;
                    page.spans.push(span.into_string());
                }
                Event::Text(more) => text += &more,
                _ => {}
            }
        }
        page
    }
}

impl Block {
    /// Each command, and in a console block what it prints.
    pub(super) fn commands(&self) -> Vec<(String, Option<String>)> {
        let text = format!("\n{}", self.text.replace("\\\n", " "));
        match self.language.as_str() {
            "console" => {
                let steps = text.split("\n$ ").skip(1);
                let steps = steps.map(|step| step.split_once('\n').unwrap_or((step, "")));
                steps.map(|(line, output)| (line.into(), Some(output.into()))).collect()
            }
            "sh" | "" => {
                let lines = text.lines().filter(|line| !line.is_empty());
                lines.map(|line| (line.trim_start_matches("$ ").into(), None)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The files of a TOML block. A comment with a file's name begins that file.
    pub(super) fn files(&self) -> Vec<(Option<&'static str>, String)> {
        let mut files = vec![(None, String::new())];
        for line in self.text.lines().filter(|_| self.language == "toml") {
            let mut names = [".driveby.toml", "config.toml"].into_iter();
            match names.find(|name| line.strip_prefix("# ") == Some(name)) {
                Some(name) => files.push((Some(name), String::new())),
                None => files.last_mut().unwrap().1 += &format!("{line}\n"),
            }
        }
        files.retain(|(_, text)| !text.is_empty());
        files
    }
}
