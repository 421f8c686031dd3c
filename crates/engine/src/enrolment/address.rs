//! From a remote's URL to the forge that may be sent the operator's token.

use std::path::Path;

use driveby_core::{Address, ForgeKind, is_loopback};
use driveby_forge::recognise;

use crate::{Caller, Code, Engine, Error, Result};

/// `HOST/OWNER/NAME` is taken as it stands.
pub(crate) fn identity_of(url: &str) -> String {
    let url = url.trim();
    match url.contains(':') {
        true => driveby_git::normalise_remote(url, Path::new("/")),
        false => driveby_git::normalise_remote(&format!("https://{url}"), Path::new("/")),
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
    let address = recognise(url, kind.or(table.kind), home_page.as_deref())
        .map_err(|cause| Error::new(Code::Usage, cause, &hint))?;
    if address.url.starts_with("http://") && !is_loopback(host) && table.url.is_none() {
        let message = format!("{} would get the token unencrypted", address.url);
        let hint = format!(
            "use an https remote, or allow it: `url = \"{}\"` under `[forges.\"{host}\"]` in config.toml",
            address.url
        );
        return Err(Error::new(Code::Usage, message, hint));
    }
    Ok(address)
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
