//! The hosts that `NO_PROXY` exempts.

use std::net::IpAddr;

use ipnet::IpNet;

/// `host` is in lower case and has no brackets.
pub(crate) fn is_exempt(no_proxy: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    let no_proxy = no_proxy.to_ascii_lowercase();
    no_proxy.split([',', ' ']).filter(|entry| !entry.is_empty()).any(|entry| {
        let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
        let name = name.trim_start_matches(['*', '.']).trim_matches(['[', ']']);
        entry == "*"
            || host == name
            || host.ends_with(&format!(".{name}"))
            || entry.parse::<IpNet>().is_ok_and(|net| address.is_some_and(|a| net.contains(&a)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_domains_ports_and_ranges() {
        let exempt = |list, host| is_exempt(list, host, 443);
        assert!(exempt("x.test, .Corp.test", "a.corp.test"));
        assert!(exempt("corp.test:443", "corp.test"));
        assert!(exempt("10.0.0.0/8", "10.1.1.1"));
        assert!(exempt("*", "a.test"));
        assert!(!exempt("corp.test", "notcorp.test"));
        assert!(!exempt("corp.test:80", "corp.test"));
        assert!(!exempt("", "a.test"));
    }
}
