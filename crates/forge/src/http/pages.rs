//! Lists, whole or not at all.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client::Call;
use super::url::resolve;
use super::{Client, Reply};
use crate::{ForgeError, Result};

const MOST_PAGES: usize = 1000;
/// The least that any forge puts on a full page when it is asked for no size.
const USUAL_PAGE: usize = 20;

impl Client {
    /// Follows `Link`. An item that moves from one page to the next meanwhile comes twice.
    pub(crate) fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.linked(path, None)
    }

    /// For pages that are objects, with the list under `key`.
    pub(crate) fn list_in<T: DeserializeOwned>(&self, path: &str, key: &str) -> Result<Vec<T>> {
        self.linked(path, Some(key))
    }

    /// For lists that are paged without a `Link`: it counts `page` up until one is empty.
    pub(crate) fn list_by_page_number<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut all = Vec::new();
        for number in 1..=MOST_PAGES {
            let page = items(&self.read(&format!("{path}{separator}page={number}"))?, None)?;
            if page.is_empty() {
                return Ok(all);
            }
            all.extend(page);
        }
        Err(endless(path))
    }

    fn linked<T: DeserializeOwned>(&self, path: &str, key: Option<&str>) -> Result<Vec<T>> {
        let start = self.target(path)?;
        let (mut all, mut target, mut total) = (Vec::new(), start.clone(), None);
        for _ in 0..MOST_PAGES {
            let mut reply = self.follow(Call::Read, &target)?;
            let mut page = items(&reply, key)?;
            // An ETag covers only the body, so a full last page may have gained a successor.
            if reply.is_from_cache && next_link(&reply).is_none() && page.len() >= page_size(path) {
                reply = self.follow(Call::Reread, &target)?;
                page = items(&reply, key)?;
            }
            // When a list shrinks, an item slips back onto a page that was read already.
            let count = reply.header("x-total-count").or(reply.header("x-total"));
            let count = count.and_then(|count| count.parse::<u64>().ok());
            if count.is_some() && count < total {
                (all, target, total) = (Vec::new(), start.clone(), None);
                continue;
            }
            total = count;
            all.extend(page);
            let Some(link) = next_link(&reply) else { return Ok(all) };
            // Behind a proxy a forge names an origin that is not the one in use, so ours is kept.
            (_, target) = resolve(&self.origin, &reply.target, link)
                .ok_or_else(|| reply.unreadable("the link to the next page is no URL"))?;
        }
        Err(endless(path))
    }
}

/// Also drops the repeat of an item that came on two pages.
pub(crate) fn sort_once_each<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    items.sort_by_key(&key);
    items.dedup_by_key(|item| key(item));
}

fn endless(path: &str) -> ForgeError {
    ForgeError::Unavailable(format!("the list at {path} has not ended after {MOST_PAGES} pages"))
}

/// A null is an empty list, but a missing key is not.
fn items<T: DeserializeOwned>(reply: &Reply, key: Option<&str>) -> Result<Vec<T>> {
    if reply.status == 200 && reply.body.trim().is_empty() {
        return Err(reply.unreadable("it is empty"));
    }
    let mut page: Value = reply.json()?;
    if let Some(key) = key {
        let list = page.get_mut(key).map(Value::take);
        page = list.ok_or_else(|| reply.unreadable(&format!("it has no `{key}`")))?;
    }
    let page: Option<Vec<T>> =
        serde_json::from_value(page).map_err(|error| reply.unreadable(&error.to_string()))?;
    Ok(page.unwrap_or_default())
}

fn page_size(path: &str) -> usize {
    let size = path.split(['?', '&']).find_map(|pair| pair.strip_prefix("per_page=")?.parse().ok());
    size.unwrap_or(USUAL_PAGE)
}

fn next_link(reply: &Reply) -> Option<&str> {
    reply.header("link")?.split('<').find_map(|link| {
        let (url, parameters) = link.split_once('>')?;
        let relations =
            parameters.split([';', ',']).find_map(|it| it.trim().strip_prefix("rel="))?;
        let mut relations = relations.trim_matches('"').split_whitespace();
        relations.any(|relation| relation.eq_ignore_ascii_case("next")).then_some(url)
    })
}
