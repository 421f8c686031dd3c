//! Where a token may be sent.

use ureq::http::Uri;

use crate::{Code, Error, Result};

/// With no slash at the end. No error repeats what was given, which may hold a password.
pub(super) fn checked(given: &str, allows_plain_http: bool) -> Result<String> {
    let bad = |why: &str| {
        let hint = "write it as https://HOST, or as http://127.0.0.1:PORT";
        Error::new(Code::BadConfig, format!("DRIVEBY_URL {why}"), hint)
    };
    let uri: Uri = given.parse().map_err(|_| bad("is not a URL"))?;
    let scheme = uri.scheme_str().unwrap_or_default().to_ascii_lowercase();
    let (Some(authority), "http" | "https") = (uri.authority(), scheme.as_str()) else {
        return Err(bad("must begin with https:// or http://"));
    };
    if given.contains(['@', '?', '#']) {
        return Err(bad("may hold no password, query or fragment"));
    }
    let host = authority.host().to_ascii_lowercase();
    if host.is_empty() || (authority.as_str().len() > host.len() && authority.port().is_none()) {
        return Err(bad("has no valid host and port"));
    }
    if scheme == "http" && !allows_plain_http && !driveby_core::is_loopback(&host) {
        let message = format!("the token would travel to {host} unencrypted, so nothing is sent");
        let hint = "use https:// in DRIVEBY_URL or, on a network that you trust, set \
                    DRIVEBY_ALLOW_HTTP=1";
        return Err(Error::new(Code::BadConfig, message, hint));
    }
    let authority = authority.as_str().to_ascii_lowercase();
    Ok(format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_leaves_the_machine_in_the_clear_only_if_that_is_allowed() {
        for url in ["http://127.0.0.1:7", "http://localhost:7", "http://[::1]:7"] {
            assert_eq!(checked(url, false).as_deref(), Ok(url));
        }
        for url in ["http://fleet.example", "http://localhost.example:7"] {
            assert!(checked(url, false).unwrap_err().hint.contains("DRIVEBY_ALLOW_HTTP"));
            assert_eq!(checked(url, true).as_deref(), Ok(url));
        }
    }

    #[test]
    fn a_prefix_is_kept_and_a_password_is_never_repeated() {
        let url = checked("HTTPS://Fleet.example/Drive/", false);
        assert_eq!(url.as_deref(), Ok("https://fleet.example/Drive"));
        for url in ["fleet.example:7", "ftp://a", "https://a:hunter2@b", "https://a:x", "a b"] {
            let error = checked(url, true).unwrap_err();
            assert!(error.code == Code::BadConfig && !error.message.contains("hunter2"), "{url}");
        }
    }
}
