//! The operating system, as far as a build needs it.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Mount, View};
use crate::linux::host::Host;
use crate::linux::protocol::inside;
use crate::outbound::CA_BUNDLES;

const DIRECTORIES: [&str; 8] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/// Below `/etc`. The rest of it stays out, for it holds keys and registry credentials.
const CONFIGURATION: [&str; 18] = [
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "maven",
    "mime.types",
    "os-release",
    "pki/ca-trust/extracted",
    "pki/java",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
];

/// Many tools bring their own roots, and would not trust a company's proxy or mirror without these.
const CA_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
];

const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "http_proxy",
    "https_proxy",
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
];

pub(super) fn show(view: &mut View, host: &Host, user_id: u32) {
    for path in DIRECTORIES.map(Path::new) {
        match fs::read_link(path) {
            Ok(target) => drop(view.mounts.insert(path.into(), Mount::Symlink(target))),
            Err(_) => view.show(path, path),
        }
    }
    for private in private_directories(host) {
        view.cover(&private);
    }
    let configuration = CONFIGURATION.iter().map(|name| Path::new("/etc").join(name));
    for path in configuration.chain(java_configuration()) {
        view.show(&path, &path);
    }
    let home = inside::HOME;
    for (path, text) in [
        (
            "/etc/passwd",
            format!("root:x:0:0::/:/bin/sh\ndriveby:x:{user_id}:{user_id}::{home}:/bin/sh\n"),
        ),
        ("/etc/group", format!("root:x:0:\ndriveby:x:{user_id}:\n")),
        ("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".into()),
        ("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n".into()),
    ] {
        view.mounts.insert(path.into(), Mount::Text(text));
    }
    for (name, value) in [
        ("HOME", home),
        ("USER", "driveby"),
        ("LOGNAME", "driveby"),
        ("SHELL", "/bin/sh"),
        ("LANG", "C.UTF-8"),
        // Keeps test runners out of watch mode, and package managers from asking questions.
        ("CI", "true"),
    ] {
        view.set(name, value);
    }
    show_certificates(view, host);
}

/// Distributions link a JDK's `conf` to `/etc/java`, or to that with a version.
fn java_configuration() -> impl Iterator<Item = PathBuf> {
    (fs::read_dir("/etc").into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java"))
        .map(|entry| entry.path())
}

fn show_certificates(view: &mut View, host: &Host) {
    let system = CA_BUNDLES.iter().map(PathBuf::from).find(|path| path.is_file());
    let file_in = |name| host.path_in(name).filter(|path| path.is_file());
    let default = file_in("SSL_CERT_FILE").or(system.clone());
    for name in CA_VARIABLES {
        let Some(bundle) = file_in(name).or(default.clone()) else { continue };
        let mut path = bundle.clone();
        if Some(&bundle) != system.as_ref() {
            path = Path::new(inside::ROOT).join("certificates").join(name);
            view.show(&bundle, &path);
        }
        view.set(name, &path.to_string_lossy());
    }
}

pub(super) fn point_at_proxy(view: &mut View) {
    let url = format!("http://{}", inside::PROXY_ADDRESS);
    for name in PROXY_VARIABLES {
        view.set(name, &url);
    }
    for name in ["NO_PROXY", "no_proxy"] {
        view.set(name, "localhost,127.0.0.1,::1");
    }
    view.set("NODE_USE_ENV_PROXY", "1");
    if let Some((host, port)) = inside::PROXY_ADDRESS.split_once(':') {
        let options =
            ["http", "https"].map(|s| format!("-D{s}.proxyHost={host} -D{s}.proxyPort={port}"));
        view.set("JAVA_TOOL_OPTIONS", &options.join(" "));
    }
}

/// Where the system's own package managers may keep credentials.
pub(super) fn with_credentials<'a>() -> impl Iterator<Item = &'a Path> {
    ["/usr/etc", "/usr/local/etc", "/etc/maven"].into_iter().map(Path::new)
}

/// People's files that happen to lie below `/usr`. Container images keep the application there.
fn private_directories(host: &Host) -> impl Iterator<Item = PathBuf> {
    // Such an account's home is `/`, `/bin`, `/usr/sbin` or the like.
    let system_account = |home: &PathBuf| {
        home.parent().is_none_or(|parent| ["/", "/usr"].map(Path::new).contains(&parent))
    };
    let home = host.home.clone().filter(|home| !system_account(home));
    home.into_iter().chain(["/usr/src".into()]).flat_map(|path| path.canonicalize())
}

/// Whether [`show`] makes `path` visible.
pub(super) fn shows(host: &Host, path: &Path) -> bool {
    DIRECTORIES.iter().any(|system| path.starts_with(system))
        && !private_directories(host).any(|private| path.starts_with(private))
}
