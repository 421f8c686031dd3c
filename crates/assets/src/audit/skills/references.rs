//! Files that a skill sends the model to, and does not have. Skills also name files of the user's
//! project and files that are only examples, so a mere mention must look like the skill's own.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use driveby_core::RepoPath;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use crate::audit::notes::{Note, quoted};
use crate::audit::{Pattern, Rule, Severity, pattern};
use crate::formats::node::Lines;
use crate::formats::plugin_root;
use crate::worktree::Presence;
use crate::{Skill, Worktree};

/// The directories that the specification suggests for a skill's files.
const BUNDLED: [&str; 4] = ["references", "reference", "scripts", "assets"];

/// So much of a line, on each side of a path, says how the path is meant.
const NEARBY_BYTES: usize = 200;

static MENTION: Pattern = LazyLock::new(|| {
    pattern(
        r#"(?:^|[\s"'(=@])(\$\{?CLAUDE_SKILL_DIR\}?/|\$\{?CLAUDE_PLUGIN_ROOT\}?/|\{baseDir\}/|\./)?((?:[\w-]+/)+[\w.-]*\w\.[A-Za-z]\w{0,4})\.?(?:$|[\s"'),:;#])"#,
    )
});
static HYPOTHETICAL: Pattern = LazyLock::new(|| {
    pattern(
        r"(?i)for example|\bexample[:*)]|\be\.g\.|such as|\bwould\b|\bcould\b|\bmight\b|\bif (?:it |they )?(?:exists?|present)|\b(?:is|are|be) (?:created|generated|written|saved)|❌",
    )
});
/// Before a path, unless the model is sent to it.
static MAKING: Pattern =
    LazyLock::new(|| pattern(r"(?i)example|\b(?:create|generate|write|save)s?\b"));
static DIRECTIVE: Pattern = LazyLock::new(|| {
    pattern(r"(?i)\b(?:see|read|consult|load|follow|refer to|run|execute)(?: the)?[[:punct:] ]*$")
});
static KEPT_ELSEWHERE: Pattern = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:scripts|files)\b[ -~]{0,60}\b(?:live|are) in\b[ -~]{0,30}\b(?:clone|checkout)\b",
    )
});
static PLACEHOLDER: Pattern = LazyLock::new(|| {
    pattern(
        r"(?i)[<>{}$*\[\]|]|…|\.\.\.|(?:^|[/_.-])(?:foo|bar|my|your|xxx|path/to|file|filename|name|example)(?:$|[/_.-])",
    )
});

struct Cited {
    target: String,
    offset: usize,
    how: How,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum How {
    Link,
    /// After a variable that stands for the skill's directory.
    FromSkill,
    FromPlugin,
    InlineCode,
    CodeBlock,
    Prose,
}

pub(super) fn missing(tree: &Worktree, path: &RepoPath, skill: &Skill) -> Vec<Note> {
    let (dir, lines) = (path.parent(), Lines::of(&skill.body));
    let mut seen = HashSet::new();
    let mut notes = Vec::new();
    let (cited, examples) = citations(&skill.body);
    // A skill that teaches how to write skills, plugins or hooks is full of made-up files.
    let name = dir.as_ref().map_or("", RepoPath::file_name);
    let teaches = [("skill", "SKILL.md"), ("plugin", "plugin.json"), ("hook", "hooks.json")]
        .iter()
        .any(|(topic, file)| name.contains(topic) && skill.body.contains(file));
    let is_kept_elsewhere = LazyCell::new(|| KEPT_ELSEWHERE.is_match(&skill.body));
    for Cited { target, offset, how } in cited {
        let is_somewhere = || path.ancestors().any(|dir| tree.holds(dir.as_ref(), &target));
        if seen.contains(&target)
            || RepoPath::resolve(dir.as_ref(), &target).is_none()
            || is_somewhere()
            || PLACEHOLDER.is_match(&target)
        {
            continue;
        }
        let line = lines.at(offset);
        let (before, after) = skill.body.split_at(offset);
        let before = &before[before.ceil_char_boundary(offset.saturating_sub(NEARBY_BYTES))..];
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after =
            after[..after.floor_char_boundary(NEARBY_BYTES)].lines().next().unwrap_or_default();
        // "See FILE for examples" is no example itself.
        let is_directed = DIRECTIVE.is_match(before);
        let is_example = HYPOTHETICAL.is_match(before)
            || !is_directed && (MAKING.is_match(before) || HYPOTHETICAL.is_match(after))
            || examples.iter().any(|range| range.contains(&offset));
        let top = target.split_once('/').map(|(top, _)| top).filter(|top| *top != "..");
        let has_top = top
            .and_then(|top| RepoPath::resolve(dir.as_ref(), top))
            .is_some_and(|top| tree.presence(&top) == Presence::Directory);
        let is_bundled = top.is_some_and(|top| BUNDLED.contains(&top));
        let is_own = is_bundled || has_top || is_directed && !target.contains('/');
        let severity = match how {
            How::Link if is_own && !is_example && !teaches => Severity::Error,
            How::Link if is_bundled || !is_example => Severity::Warning,
            _ if is_example || teaches && !is_directed => continue,
            _ if !has_top && *is_kept_elsewhere => continue,
            How::FromSkill => Severity::Warning,
            How::FromPlugin if plugin_root(tree, path).is_some() => Severity::Warning,
            How::InlineCode | How::CodeBlock
                if is_bundled && (has_top || top != Some("assets")) =>
            {
                Severity::Warning
            }
            How::Prose if is_bundled && is_directed => Severity::Warning,
            How::InlineCode | How::Prose if has_top && is_directed => Severity::Warning,
            _ => continue,
        };
        let message = format!("the skill refers to {}, which does not exist", quoted(&target));
        notes.push(Note::new(
            Rule::SkillMissingFile,
            severity,
            skill.body_line + line - 1,
            &target,
            message,
        ));
        seen.insert(target);
    }
    notes
}

/// What the body cites, and the sections whose headings call them examples.
fn citations(body: &str) -> (Vec<Cited>, Vec<std::ops::Range<usize>>) {
    let (mut cited, mut examples) = (Vec::new(), Vec::<std::ops::Range<usize>>::new());
    let (mut in_block, mut in_commands, mut in_link) = (false, false, false);
    let parser = Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
    for (event, range) in TextMergeWithOffset::new(parser.into_offset_iter()) {
        match event {
            Event::Start(Tag::Heading { .. }) => {
                if let Some(open) = examples.last_mut() {
                    open.end = open.end.min(range.start);
                }
                if body[range.clone()].to_lowercase().contains("example") {
                    examples.push(range.start..body.len());
                }
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                in_link = true;
                cited.extend(link_target(&dest_url).map(|target| Cited {
                    target,
                    offset: range.start,
                    how: How::Link,
                }));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
            Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Fenced(language))) => {
                in_block = true;
                in_commands = matches!(&*language, "bash" | "sh" | "shell" | "console" | "zsh");
            }
            Event::End(TagEnd::CodeBlock) => (in_block, in_commands) = (false, false),
            Event::Code(code) if !in_link => cited.extend(
                mentions(&code, How::InlineCode).map(|it| Cited { offset: range.start, ..it }),
            ),
            Event::Text(text) if (in_commands || !in_block && !in_link) && text.contains('/') => {
                let how = if in_commands { How::CodeBlock } else { How::Prose };
                let found = mentions(&body[range.clone()], how);
                cited.extend(found.map(|it| Cited { offset: range.start + it.offset, ..it }));
            }
            _ => {}
        }
    }
    (cited, examples)
}

fn mentions(code: &str, plain: How) -> impl Iterator<Item = Cited> {
    MENTION.captures_iter(code).filter_map(move |found| {
        let how = match found.get(1).map(|anchor| anchor.as_str()) {
            None | Some("./") => plain,
            Some(anchor) if anchor.contains("PLUGIN") => How::FromPlugin,
            Some(_) => How::FromSkill,
        };
        let target = found.get(2)?;
        Some(Cited { target: target.as_str().into(), offset: target.start(), how })
    })
}

/// `None` unless it is a relative path. A bare word, as in `[title](url)`, is a placeholder.
fn link_target(url: &str) -> Option<String> {
    let path = url.split(['#', '?']).next()?.replace("%20", " ");
    let path = path.trim_start_matches("./");
    let is_relative = !path.starts_with(['/', '~']) && !path.contains([':', '%', '\\', '@']);
    (is_relative && path.contains(['.', '/'])).then(|| path.into())
}
