//! A link's destination, taken apart and put together again.

use driveby_core::RepoPath;
use percent_encoding::percent_decode_str;

/// The three parts as written; together they are the whole destination.
#[derive(Clone, Copy)]
pub(super) struct Destination<'a> {
    pub path: &'a str,
    /// With its `?`.
    pub query: &'a str,
    /// With its `#`.
    pub fragment: &'a str,
}

/// Where a path leads from some directory, by its text alone.
pub(super) struct Route {
    /// Steps taken above the repository's root.
    pub escapes: usize,
    pub segments: Vec<String>,
}

impl<'a> Destination<'a> {
    pub(super) fn parse(target: &'a str) -> Self {
        let target = target.trim();
        let (rest, fragment) = target.split_at(target.find('#').unwrap_or(target.len()));
        let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        Self { path, query, fragment }
    }

    pub(super) fn is_rooted(&self) -> bool {
        self.path.starts_with('/')
    }

    pub(super) fn anchor(&self) -> String {
        decode(self.fragment.strip_prefix('#').unwrap_or_default())
    }

    pub(super) fn route_from(&self, dir: Option<&RepoPath>) -> Route {
        let mut route = Route::to(dir.filter(|_| !self.is_rooted()));
        route.follow(&decode(self.path));
        route
    }

    /// The path without the steps up that it starts with, and how many of those there are.
    pub(super) fn descent(&self) -> (usize, Option<RepoPath>) {
        let route = self.route_from(None);
        (route.escapes, route.path())
    }

    pub(super) fn extension(&self) -> Option<String> {
        let name = self.path.rsplit('/').next()?;
        let (_, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty())?;
        extension.contains(char::is_alphabetic).then(|| extension.to_ascii_lowercase())
    }

    /// The path from `dir` to `to`, in the style of this one.
    pub(super) fn path_to(&self, dir: Option<&RepoPath>, to: &RepoPath) -> String {
        let here: Vec<_> = dir.into_iter().flat_map(RepoPath::segments).collect();
        let there: Vec<_> = to.segments().collect();
        let shared = here.iter().zip(&there[..there.len() - 1]).take_while(|(a, b)| a == b).count();
        let (start, rest) = match here.len() - shared {
            _ if self.is_rooted() => ("/".to_owned(), &there[..]),
            0 if self.path.starts_with("./") => ("./".to_owned(), &there[shared..]),
            ups => ("../".repeat(ups), &there[shared..]),
        };
        let end = if self.path.ends_with('/') { "/" } else { "" };
        format!("{start}{}{end}", encode(&rest.join("/"), self.path))
    }
}

impl Route {
    /// `None` is the root.
    pub(super) fn to(path: Option<&RepoPath>) -> Self {
        let segments = path.into_iter().flat_map(RepoPath::segments);
        Self { escapes: 0, segments: segments.map(str::to_owned).collect() }
    }

    pub(super) fn follow(&mut self, path: &str) {
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => self.escapes += usize::from(self.segments.pop().is_none()),
                name => self.segments.push(name.to_owned()),
            }
        }
    }

    /// `None` for the root, and for what no repository can hold.
    pub(super) fn path(&self) -> Option<RepoPath> {
        RepoPath::new(self.segments.join("/")).ok()
    }
}

/// Undoes Markdown's backslashes, `&amp;` and percent-encoding.
pub(super) fn decode(written: &str) -> String {
    let mut text = String::with_capacity(written.len());
    let mut chars = written.chars().peekable();
    while let Some(c) = chars.next() {
        text.push(chars.next_if(|next| c == '\\' && next.is_ascii_punctuation()).unwrap_or(c));
    }
    percent_decode_str(&text.replace("&amp;", "&")).decode_utf8_lossy().into_owned()
}

/// Encodes whatever could end a destination or start other markup, unless `style` shows that it
/// may stand there. A file's name can thus never break out of the link.
pub(super) fn encode(text: &str, style: &str) -> String {
    let keeps_unicode = !style.is_ascii() || decode(style).is_ascii();
    let mut encoded = String::with_capacity(text.len());
    for c in text.chars() {
        let is_plain = match c {
            ' ' => style.contains(' '),
            _ if c.is_ascii() => c.is_ascii_alphanumeric() || "/-_.~+@,=".contains(c),
            _ => keeps_unicode && c.is_alphanumeric(),
        };
        if is_plain {
            encoded.push(c);
        } else {
            let mut buffer = [0; 4];
            encoded.extend(
                c.encode_utf8(&mut buffer).bytes().map(percent_encoding::percent_encode_byte),
            );
        }
    }
    encoded
}
