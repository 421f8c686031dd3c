//! Which forge a remote is on.

mod probe;

use driveby_core::{Address, ForgeKind};

use crate::http::Origin;
use crate::{ForgeError, Result};
use probe::{is_gitlab, probe};

/// `kind` and `home_page` are what the operator says. Where neither `kind` nor the host's name
/// tells, the host is asked, with no credential. No error shows the remote, which may hold one.
pub fn recognise(
    remote_url: &str,
    kind: Option<ForgeKind>,
    home_page: Option<&str>,
) -> Result<Address> {
    let (origin, path) = locate(remote_url).ok_or_else(|| {
        unrecognised("the remote is not an https, http or ssh address, so it is on no forge")
    })?;
    let (prefix, project) = split_project(&path).ok_or_else(|| {
        unrecognised("the remote's address does not end in OWNER/NAME, as a forge's does")
    })?;
    let whole = format!("{prefix}/{project}");
    let (origin, prefix) = match home_page {
        None => (origin, prefix),
        Some(page) => Origin::split(page.trim()).ok_or_else(|| {
            unrecognised("the forge's home page must start with https:// or http://")
        })?,
    };
    let prefix = prefix.split('?').next().unwrap_or_default().trim_end_matches('/');
    let (url, named) = match origin.host() {
        "github.com" | "www.github.com" | "ssh.github.com" => {
            ("https://github.com".into(), Some(ForgeKind::Github))
        }
        "gitlab.com" | "www.gitlab.com" | "altssh.gitlab.com" => {
            ("https://gitlab.com".into(), Some(ForgeKind::Gitlab))
        }
        "codeberg.org" => ("https://codeberg.org".into(), Some(ForgeKind::Gitea)),
        host if host.ends_with(".ghe.com") => (format!("https://{host}"), Some(ForgeKind::Github)),
        _ => (format!("{origin}{prefix}"), None),
    };
    // On GitLab, what leads `OWNER/NAME` is groups, unless it is known to be the home page's path.
    let on_gitlab = |root: &str| {
        let url = if named.is_some() { url.clone() } else { format!("{origin}{root}") };
        let project = whole.strip_prefix(&format!("{root}/")).unwrap_or(&whole[1..]).into();
        Address { kind: ForgeKind::Gitlab, url, project }
    };
    let mut roots = match home_page {
        Some(_) => vec![prefix],
        None => prefix.match_indices('/').map(|(end, _)| &prefix[..end]).chain([prefix]).collect(),
    }
    .into_iter();
    match kind.or(named).map_or_else(|| probe(&url), |kind| Ok(Some(kind)))? {
        Some(ForgeKind::Gitlab) => Ok(on_gitlab(roots.next().unwrap_or_default())),
        Some(kind) => Ok(Address { kind, url, project }),
        None => (roots.find(|root| is_gitlab(&format!("{origin}{root}"))).map(on_gitlab))
            .ok_or_else(|| {
                unknown(&url, "it answers as none of GitHub, GitLab, Gitea and Forgejo")
            }),
    }
}

fn unrecognised(why: &str) -> ForgeError {
    ForgeError::Unrecognised(why.into())
}

/// The web origin that goes with a remote, and the remote's path.
fn locate(remote: &str) -> Option<(Origin, String)> {
    let remote = remote.trim_start_matches('\u{feff}').trim();
    let (scheme, rest) = match remote.split_once("://") {
        Some((scheme, rest)) => (scheme.to_ascii_lowercase(), rest),
        None => ("scp".into(), remote),
    };
    // A password may hold any character, and the path of a repository holds no `@`.
    let place = rest.rsplit_once('@').map_or(rest, |(_, place)| place);
    let (host, path) = match scheme.as_str() {
        "http" | "https" => return Origin::split(&format!("{scheme}://{place}")),
        "ssh" | "git+ssh" | "ssh+git" | "git" => {
            let (authority, path) = place.split_once('/')?;
            let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
            let host = authority.rsplit_once(':').filter(|(_, port)| is_port(port));
            (host.map_or(authority, |(host, _)| host), path)
        }
        "scp" if !rest.starts_with(['/', '.', '~']) => {
            place.rsplit_once(':').filter(|(host, _)| !host.contains('/'))?
        }
        _ => return None,
    };
    Origin::split(&format!("https://{host}/{}", path.trim_start_matches('/')))
}

/// What comes before `OWNER/NAME` in a path, and `OWNER/NAME`.
fn split_project(path: &str) -> Option<(String, String)> {
    let path = path.split('?').next()?.trim_end_matches('/');
    let bare = path.to_ascii_lowercase().strip_suffix(".git").map_or(path.len(), str::len);
    let (rest, name) = path[..bare].trim_end_matches('/').rsplit_once('/')?;
    let (prefix, owner) = rest.rsplit_once('/')?;
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..")
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    (is_name(owner) && is_name(name)).then(|| (prefix.into(), format!("{owner}/{name}")))
}

fn unknown(home_page: &str, why: &str) -> ForgeError {
    unrecognised(&format!(
        "cannot tell which forge {home_page} is ({why}); pass --kind github, gitlab or gitea"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(remote: &str, kind: Option<ForgeKind>, home_page: Option<&str>) -> String {
        let Address { kind, url, project } = recognise(remote, kind, home_page).unwrap();
        format!("{kind} {url} {project}")
    }

    #[test]
    fn well_known_hosts_are_recognised_however_the_remote_is_spelt() {
        for remote in [
            "https://github.com/Team/app.js",
            "HTTPS://bot:p@ss/word@GitHub.com:443/Team/app.js.git/\r\n",
            "http://www.github.com/Team/app.js.GIT",
            "ssh://git@ssh.github.com:443/Team/app.js.git",
            "git@github.com:Team/app.js.git",
            "github.com:/Team/app.js",
        ] {
            assert_eq!(found(remote, None, None), "GitHub https://github.com Team/app.js");
        }
        assert_eq!(found("co@co.ghe.com:a/b.git", None, None), "GitHub https://co.ghe.com a/b");
        assert_eq!(found("git@codeberg.org:a/b", None, None), "Gitea https://codeberg.org a/b");
    }

    #[test]
    fn the_home_page_keeps_a_web_port_and_a_sub_path_but_no_ssh_port() {
        for (remote, home_page, url) in [
            ("http://u:p@git.test:3000/code/a/b.git", None, "http://git.test:3000/code"),
            ("ssh://git@git.test:2222/a/b.git", None, "https://git.test"),
            ("ssh://git@[::1]:2222/a/b.git", None, "https://[::1]"),
            ("alias:a/b.git", Some("https://u:p@git.test/code/"), "https://git.test/code"),
        ] {
            assert_eq!(
                found(remote, Some(ForgeKind::Gitea), home_page),
                format!("Gitea {url} a/b")
            );
        }
    }

    #[test]
    fn on_gitlab_the_groups_are_part_of_the_project() {
        let gitlab = Some(ForgeKind::Gitlab);
        for (remote, kind, home_page, url) in [
            ("https://GitLab.com/a/b/c.git", None, None, "https://gitlab.com"),
            ("ssh://git@altssh.gitlab.com:443/a/b/c.git", None, None, "https://gitlab.com"),
            ("git@git.test:a/b/c.git", gitlab, None, "https://git.test"),
            ("git@git.test:a/b/c", gitlab, Some("https://git.test/lab/"), "https://git.test/lab"),
            (
                "http://git.test/lab/a/b/c",
                gitlab,
                Some("http://git.test/lab"),
                "http://git.test/lab",
            ),
        ] {
            assert_eq!(found(remote, kind, home_page), format!("GitLab {url} a/b/c"));
        }
    }

    #[test]
    fn a_remote_that_is_on_no_forge_is_refused_without_being_shown() {
        for remote in [
            "",
            "/srv/hunter2/app.git",
            "../x@hunter2:a/b",
            "file:///hunter2/app",
            "https://bot:hunter2@git.test/app",
            "https://bot:hunter2@git.test/../app",
            "ftp://bot:hunter2@git.test/a/b",
        ] {
            let error = recognise(remote, Some(ForgeKind::Gitea), None).unwrap_err().to_string();
            assert!(error.contains("remote") && !error.contains("hunter2"), "{error}");
        }
    }
}
