//! The screenshots in an issue: which a text shows, and how many are taken.

use std::sync::LazyLock;

use driveby_core::Image;
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use crate::{Comment, Issue, Result};

const MOST_IMAGES: usize = 8;
/// Bounds the requests that a text full of dead links can cause.
const MOST_TRIED: usize = 24;
pub(crate) const LARGEST_IMAGE: u64 = 5 << 20;

/// The address of each image that the issue and then the comments show, as it is written.
pub(crate) fn shown_in(issue: &Issue, comments: &[Comment]) -> Vec<String> {
    let texts = std::iter::once(&issue.body).chain(comments.iter().map(|it| &it.body));
    texts.flat_map(|text| addresses(text)).collect()
}

pub(crate) fn addresses(markdown: &str) -> Vec<String> {
    static IMG: LazyLock<Regex> = LazyLock::new(|| {
        let tag = r#"<img\s(?:[^>]*?\s)?src\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#;
        Regex::new(&format!("(?is)<!--.*?-->|{tag}")).expect("a literal pattern is valid")
    });
    let mut found = Vec::new();
    for (event, place) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => found.push(dest_url.into_string()),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let tags = IMG.captures_iter(&markdown[place]);
                let sources = tags.filter_map(|tag| tag.iter().skip(1).flatten().next());
                found.extend(sources.map(|source| source.as_str().trim().replace("&amp;", "&")));
            }
            _ => {}
        }
    }
    found
}

/// Tries each upload once, in order, and keeps what turns out to be an image.
pub(crate) fn gather(
    uploads: impl IntoIterator<Item = String>,
    mut download: impl FnMut(&str) -> Result<Option<Vec<u8>>>,
) -> Result<Vec<Vec<u8>>> {
    let (mut tried, mut images) = (Vec::new(), Vec::new());
    for upload in uploads {
        if images.len() == MOST_IMAGES || tried.len() == MOST_TRIED {
            break;
        }
        if !tried.contains(&upload) {
            images.extend(download(&upload)?.and_then(Image::recognise).map(|image| image.bytes));
            tried.push(upload);
        }
    }
    Ok(images)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_reader_sees_as_an_image_counts() {
        let text = "![a](one \"title\") [link](no) `![a](no)` ![b][ref] <IMG data-src=no SRC='three'>\n\n\
                    <p>\n<img width=\"9\"\n  src=\"four?a&amp;b\" />\n<!-- <img src=no> -->\n</p>\n\n\
                    ```\n<img src=no>\n```\n\n<!--\n![a](no)\n-->\n\n[ref]: <two>";
        assert_eq!(addresses(text), ["one", "two", "three", "four?a&b"]);
        assert_eq!(addresses(&text.replace('\n', "\r\n")), addresses(text));
    }

    #[test]
    fn dead_links_are_tried_only_so_often() {
        let mut tries = 0;
        let missing = |_: &str| {
            tries += 1;
            Ok(None)
        };
        assert_eq!(gather((0..1000).map(|n| n.to_string()), missing), Ok(Vec::new()));
        assert_eq!(tries, MOST_TRIED);
    }
}
