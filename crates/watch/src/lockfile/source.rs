//! Where a package comes from, and the checksums of what was fetched.

use std::fmt;

/// The domains of the registries that the package managers use unless told otherwise.
const DEFAULT_DOMAINS: [&str; 7] = [
    "crates.io",
    "npmjs.org",
    "npmjs.com",
    "yarnpkg.com",
    "pypi.org",
    "pypi.python.org",
    "files.pythonhosted.org",
];
/// A registry of its own, where anybody may have taken a package's name.
const TEST_INDEX: &str = "test.pypi.org";
const CARGO_INDEX: &str = "github.com/rust-lang/crates.io-index";

/// A place is a host and a path, without scheme, credentials or revision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The ecosystem's public registry.
    Default,
    /// A path or a workspace member.
    Local,
    /// By its host.
    Registry(String),
    Git(String),
    Archive(String),
}

impl Source {
    pub(crate) fn registry(url: &str) -> Self {
        let place = place(url);
        let host = place.split('/').next().unwrap_or_default();
        let is_within = |domain: &&str| {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        if place == CARGO_INDEX || host != TEST_INDEX && DEFAULT_DOMAINS.iter().any(is_within) {
            Self::Default
        } else if url.split_once("://").is_none_or(|(scheme, _)| scheme.ends_with("file")) {
            Self::Local
        } else if host == "github.com" {
            // Anybody can keep an index there.
            Self::Registry(place)
        } else {
            Self::Registry(host.into())
        }
    }

    /// Whoever serves the file. On a forge that is a repository, whichever release it is of.
    pub(super) fn of_file(url: &str) -> Self {
        match Self::registry(url) {
            // Dots could lead out of it again.
            Self::Registry(place) if !place.replace("%2e", ".").contains("..") => {
                Self::Registry(Vec::from_iter(place.split('/').take(3)).join("/"))
            }
            other => other,
        }
    }

    pub(super) fn is_elsewhere(&self) -> bool {
        !matches!(self, Self::Default | Self::Local)
    }

    pub(super) fn git(url: &str) -> Self {
        let place = place(url);
        let (host, path) = place.split_once('/').unwrap_or((&place, ""));
        let path = path.split('@').next().unwrap_or_default().trim_end_matches(".git");
        Self::Git(format!("{host}/{path}"))
    }

    pub(super) fn archive(url: &str) -> Self {
        if url.starts_with("file:") { Self::Local } else { Self::Archive(place(url)) }
    }

    /// From what npm, yarn or pnpm resolved a package to.
    pub(super) fn of_npm(resolved: &str) -> Self {
        let starts = |prefixes: &str| prefixes.split(' ').any(|it| resolved.starts_with(it));
        if let Some(repository) = resolved.strip_prefix("github:") {
            Self::git(&format!("github.com/{repository}"))
        } else if let Some(tarball) = resolved.strip_prefix("https://codeload.github.com/") {
            let repository = tarball.split("/tar.gz").next().unwrap_or(tarball);
            Self::git(&format!("github.com/{repository}"))
        } else if starts("git+ git: git@ ssh:") || resolved.contains(".git#") {
            Self::git(resolved)
        } else if !starts("http: https:") {
            Self::Local
        } else if resolved.contains("/-/") || Self::registry(resolved) == Self::Default {
            Self::registry(resolved)
        } else {
            Self::archive(resolved)
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("the public registry"),
            Self::Local => f.write_str("a local path"),
            Self::Registry(host) => write!(f, "the registry at {host}"),
            Self::Git(place) => write!(f, "the git repository {place}"),
            Self::Archive(place) => write!(f, "the archive {place}"),
        }
    }
}

pub(crate) fn place(url: &str) -> String {
    // To those who fetch it a backslash ends the host, so what follows is no name and password.
    let url = url.replace('\\', "/");
    let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = match host.split_once(':') {
        Some((host, owner)) if owner.parse::<u16>().is_err() => format!("{host}/{owner}"),
        _ => host.into(),
    };
    format!("{host}/{path}").trim_end_matches('/').to_lowercase()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checksum {
    /// Checksums can be compared only if this is the same, so it names the encoding too where a
    /// format has several.
    pub algorithm: String,
    pub digest: String,
    /// Where one version has several files.
    pub file: Option<String>,
}

impl Checksum {
    pub(super) fn new(algorithm: &str, digest: &str) -> Self {
        let is_hex = digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        let digest = if is_hex { digest.to_ascii_lowercase() } else { digest.into() };
        Self { algorithm: algorithm.to_ascii_lowercase(), digest, file: None }
    }

    /// `sha256:HEX`, as Python's tools write it.
    pub(super) fn of_python(text: &str) -> Option<Self> {
        text.split_once(':').map(|(algorithm, digest)| Self::new(algorithm, digest))
    }

    /// `sha512-BASE64`, or several such.
    pub(super) fn of_integrity(text: &str) -> Vec<Self> {
        let parts = text.split_whitespace().filter_map(|part| part.split_once('-'));
        parts.map(|(algorithm, digest)| Self::new(algorithm, digest)).collect()
    }
}
