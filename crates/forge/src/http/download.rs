//! Files that people upload. Their addresses come from outside text, so each is held to a list.

use std::io::Read;
use std::time::Duration;

use ureq::http::header::AUTHORIZATION;
use ureq::http::{Request, Response};

use super::reply::shown;
use super::url::{resolve, without_query};
use super::{Client, Origin};
use crate::images::LARGEST_IMAGE;
use crate::{ForgeError, Result, Secret};

const LONGEST_DOWNLOAD: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: u32 = 3;

/// Where a tracker keeps uploads. Each entry is the start of a URL, and ends in a slash.
pub(crate) struct Uploads {
    /// The tracker's own addresses, which get the credential.
    pub guarded: Vec<String>,
    /// Public or signed addresses, which never get it. A redirect may lead only here.
    pub storage: Vec<String>,
}

impl Uploads {
    pub(crate) fn holds(&self, url: &str) -> bool {
        is_below(&self.guarded, url) || is_below(&self.storage, url)
    }
}

/// A server resolves `..` and may decode first, so a path with either could lead anywhere.
fn is_below(places: &[String], url: &str) -> bool {
    let Some((origin, target)) = Origin::split(url) else { return false };
    let path = without_query(&target).to_lowercase();
    let climbs = path.split('/').any(|part| part.starts_with('.'))
        || ["%2e", "%2f", "%5c", "%25", "\\"].iter().any(|it| path.contains(it));
    let mut places = places.iter().filter_map(|place| Origin::split(place));
    !climbs && places.any(|(home, start)| home == origin && path.starts_with(&start.to_lowercase()))
}

impl Client {
    /// `None` if `url` is not among `uploads`, or the file is missing, closed to us or too large.
    pub(crate) fn download(&self, uploads: &Uploads, url: &str) -> Result<Option<Vec<u8>>> {
        let Some((mut origin, mut target)) = Origin::split(url).filter(|_| uploads.holds(url))
        else {
            return Ok(None);
        };
        self.pace.wait()?;
        let token = self.token()?;
        let mut credential = is_below(&uploads.guarded, url).then_some(&token);
        for _ in 0..=MOST_REDIRECTS {
            let outage = |why: &dyn std::fmt::Display| {
                ForgeError::Unavailable(shown(&format!("an upload at {origin}: {why}"), &token))
            };
            let (head, body) =
                self.ask_for(&format!("{origin}{target}"), credential.take(), outage)?.into_parts();
            match head.status.as_u16() {
                200 => {
                    let mut bytes = Vec::new();
                    let mut reader = body.into_reader().take(LARGEST_IMAGE + 1);
                    let length = reader.read_to_end(&mut bytes).map_err(|error| outage(&error))?;
                    return Ok((length as u64 <= LARGEST_IMAGE).then_some(bytes));
                }
                300..400 => {}
                status @ (408 | 429 | 500..) => return Err(outage(&format!("HTTP {status}"))),
                _ => break,
            }
            let to = head.headers.get("location").and_then(|to| to.to_str().ok());
            match to.and_then(|to| resolve(&origin, &target, to)) {
                Some(next) if is_below(&uploads.storage, &format!("{}{}", next.0, next.1)) => {
                    (origin, target) = next;
                }
                _ => break,
            }
        }
        Ok(None)
    }

    fn ask_for(
        &self,
        url: &str,
        token: Option<&Secret>,
        outage: impl Fn(&dyn std::fmt::Display) -> ForgeError,
    ) -> Result<Response<ureq::Body>> {
        let agent = driveby_sandbox::http_client(url, LONGEST_DOWNLOAD)?;
        let mut request = Request::get(url);
        if let Some(token) = token {
            request = request.header(AUTHORIZATION, self.token_value(token)?);
        }
        let request = agent.configure_request(request.body(()).map_err(|e| outage(&e))?);
        agent.run(request.timeout_global(Some(LONGEST_DOWNLOAD)).build()).map_err(|e| outage(&e))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_must_lie_below_a_known_place() {
        let places = ["https://a.test/files/".to_owned()];
        for url in ["https://a.test/files/1", "HTTPS://A.test:443/files/a/b.png?sig=%2F#top"] {
            assert!(is_below(&places, url), "{url}");
        }
        for url in [
            "http://a.test/files/1",
            "https://a.test:8443/files/1",
            "https://a.test.b.test/files/1",
            "https://a.test@b.test/files/1",
            "https://a.test/files-of-others/1",
            "https://a.test/files/../api/user",
            "https://a.test/files/%2E%2E/api/user",
            "https://a.test/files/a%2f..%2f..%2fapi",
            "/files/1",
        ] {
            assert!(!is_below(&places, url), "{url}");
        }
    }
}
