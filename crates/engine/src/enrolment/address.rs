//! From a remote's URL to the forge that may be sent the operator's token.

use std::path::Path;

use driveby_core::{Address, ForgeKind, is_loopback};
use driveby_forge::{ForgeError, recognise};

use crate::{Caller, Code, Engine, Error, Result};

/// From a URL or `HOST/OWNER/NAME`, in any case. A path stays as it is, and is never looked for.
pub(crate) fn identity_of(typed: &str) -> String {
    let typed = typed.trim();
    match typed.starts_with('/') || typed.starts_with("file:") {
        true => typed.trim_end_matches('/').into(),
        false => driveby_git::normalise_remote(&url_of(typed), Path::new("/")),
    }
}

/// `HOST/OWNER/NAME`, with or without a port, stands for its https address.
pub(crate) fn url_of(typed: &str) -> String {
    let typed = typed.trim();
    let authority = typed.split('/').next().unwrap_or_default();
    let ends_a_host = |rest: &str| rest.ends_with(']') || rest.parse::<u16>().is_ok();
    match authority.rsplit_once(':') {
        Some((host, rest)) if host.contains('@') || !ends_a_host(rest) => typed.into(),
        _ => format!("https://{typed}"),
    }
}

pub(crate) fn address_of(
    engine: &Engine,
    caller: &Caller,
    url: &str,
    kind: Option<ForgeKind>,
) -> Result<Address> {
    let identity = identity_of(url);
    let (host, table) = (host_of(&identity), engine.config()?.forges.of(&identity));
    let home_page = match table.url.clone() {
        None if caller.is_remote() => Some(trusted_home_page(engine, host)?),
        given => given,
    };
    let hint = format!(
        "name it with --kind, and its home page with `url` under `[forges.\"{host}\"]` in config.toml"
    );
    let address =
        recognise(url, kind.or(table.kind), home_page.as_deref()).map_err(|cause| match cause {
            ForgeError::Misconfigured(_) => cause.into(),
            _ => Error::new(Code::Usage, cause, &hint),
        })?;
    if address.url.starts_with("http://") && !is_loopback(host) && table.url.is_none() {
        let message = format!("{} would get the token unencrypted", address.url);
        let hint = format!(
            "use an https remote, or allow it: `url = \"{}\"` under `[forges.\"{host}\"]` in config.toml",
            address.url
        );
        return Err(Error::new(Code::Usage, message, hint));
    }
    if caller.is_remote() && !is_known_as(&address, &identity) {
        let message = format!("{identity} is not the address of {}", address.project);
        return Err(Error::new(Code::Usage, message, "give the URL that the forge shows for it"));
    }
    Ok(address)
}

/// A token's scope goes by the identity, and most forges by the last two names in a path.
fn is_known_as(address: &Address, identity: &str) -> bool {
    let path = |identity: &str| identity[host_of(identity).len()..].to_owned();
    let on_the_web = identity_of(&format!("{}/{}", address.url, address.project));
    [path(&on_the_web), format!("/{}", address.project.to_lowercase())].contains(&path(identity))
}

fn host_of(identity: &str) -> &str {
    identity.split('/').next().unwrap_or_default()
}

/// A token's holder chooses the repository, but never where the server sends its forge token.
fn trusted_home_page(engine: &Engine, host: &str) -> Result<String> {
    let repos = engine.store()?.repos()?;
    let mut neighbours = repos.iter().filter(|repo| host_of(&repo.identity) == host);
    let in_use = neighbours.find_map(|repo| Some(repo.forge.as_ref()?.address.url.clone()));
    let named = engine.config()?.forges.names(host).then(|| format!("https://{host}"));
    in_use.or(named).ok_or_else(|| {
        let message =
            format!("the server has not been told to trust {host:?} with its forge token");
        let hint = "name that host under `[forges]` in the server's config.toml, or add its first \
                    repository on the server's own machine";
        Error::new(Code::Forbidden, message, hint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_identity_however_it_is_typed() {
        for (typed, meant) in [
            (" Git.example/Acme/App.git/\r\n", "git.example/acme/app"),
            ("git.example:3000/acme/app", "git.example/acme/app"),
            ("https://me:pw@git.example:3000/acme/app", "git.example/acme/app"),
            ("git.example:acme/app", "git.example/acme/app"),
            ("git@git.example:42/app.git", "git.example/42/app"),
            ("[::1]/acme/app", "[::1]/acme/app"),
            ("file:///tmp/../App", "file:///tmp/../App"),
            ("/srv/App/.git", "/srv/App/.git"),
        ] {
            assert_eq!([identity_of(typed), identity_of(meant)], [meant; 2]);
        }
    }

    #[test]
    fn a_forge_below_a_path_is_reached_with_that_path_or_without() {
        let (url, project) = ("https://example.com/git".into(), "Acme/App".into());
        let address = Address { kind: ForgeKind::Gitea, url, project };
        let identities = ["a/git/acme/app", "a/acme/app", "a/mine/acme/app", "a/git/mine/acme/app"];
        assert_eq!(identities.map(|it| is_known_as(&address, it)), [true, true, false, false]);
    }
}
