//! The proxy that the caller itself has to use. Its credentials stay outside the sandbox.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use super::rules::Target;
use crate::Fault;
use crate::linux::host::Host;

pub(super) struct Upstream {
    pub address: Target,
    /// Whole header lines to add to each request.
    pub headers: String,
}

impl Upstream {
    fn parse(url: &str) -> Option<Self> {
        let authority = url.strip_prefix("http://").unwrap_or(url).trim_end_matches('/');
        if authority.contains("://") {
            return None;
        }
        let (headers, address) = match authority.rsplit_once('@') {
            Some((login, address)) => {
                let login = STANDARD.encode(percent_decode_str(login).collect::<Vec<u8>>());
                (format!("Proxy-Authorization: Basic {login}\r\n"), address)
            }
            None => (String::new(), authority),
        };
        Some(Self { address: Target::parse(address, 80)?, headers })
    }
}

pub(super) struct Upstreams {
    for_tunnels: Option<Upstream>,
    for_plain_http: Option<Upstream>,
    no_proxy: String,
}

impl Upstreams {
    pub(super) fn of(host: &Host) -> Result<Self, Fault> {
        let variable = |name: &str| host.variable(&name.to_lowercase()).or(host.variable(name));
        // The fault names the variable, because its value may hold a password.
        let upstream = |name: &str| {
            let parse =
                |url| Upstream::parse(url).ok_or_else(|| Fault::InvalidUpstream(name.into()));
            variable(name).map(parse).transpose()
        };
        Ok(Self {
            for_tunnels: upstream("HTTPS_PROXY")?,
            for_plain_http: upstream("HTTP_PROXY")?,
            no_proxy: variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase(),
        })
    }

    pub(super) fn towards(&self, target: &Target, tunnel: bool) -> Option<&Upstream> {
        let upstream = if tunnel { &self.for_tunnels } else { &self.for_plain_http };
        upstream.as_ref().filter(|_| !is_exempt(&self.no_proxy, target))
    }
}

fn is_exempt(no_proxy: &str, target: &Target) -> bool {
    let address = target.host.parse::<IpAddr>().ok();
    no_proxy.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| {
        let name = entry.strip_suffix(&format!(":{}", target.port)).unwrap_or(entry);
        let name = name.trim_start_matches(['*', '.']).trim_matches(['[', ']']);
        entry == "*"
            || target.host == name
            || target.host.ends_with(&format!(".{name}"))
            || entry.parse::<IpNet>().is_ok_and(|net| address.is_some_and(|a| net.contains(&a)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_domains_ports_and_ranges() {
        let exempt = |list, host| is_exempt(list, &Target::parse(host, 443).unwrap());
        assert!(exempt("x.test, .corp.test", "a.corp.test"));
        assert!(exempt("corp.test:443", "corp.test"));
        assert!(exempt("10.0.0.0/8", "10.1.1.1"));
        assert!(exempt("*", "a.test"));
        assert!(!exempt("corp.test", "notcorp.test"));
        assert!(!exempt("corp.test:80", "corp.test"));
        assert!(!exempt("", "a.test"));
    }

    #[test]
    fn a_login_in_the_url_becomes_a_header() {
        let upstream = Upstream::parse("http://me:p%40ss@proxy.test:3128/").unwrap();
        assert_eq!(upstream.address.to_string(), "proxy.test:3128");
        assert_eq!(upstream.headers, "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
        assert!(Upstream::parse("socks5://me:x@proxy.test:1080").is_none());
    }
}
