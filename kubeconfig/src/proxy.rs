//! The proxy that the environment names, by the rules of Go's HTTP client.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

use crate::error::Error;

/// The proxy on the way to `server`, if there is one.
pub fn from_environment(server: &Uri) -> Result<Option<Uri>, Error> {
    let read = |name: &str| {
        let mut values =
            [name.to_owned(), name.to_lowercase()].into_iter().filter_map(|it| std::env::var(it).ok());
        values.find(|value| !value.is_empty())
    };
    let variable = if is_tls(server) { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    match read(variable) {
        Some(proxy) if !is_exempt(server, &read("NO_PROXY").unwrap_or_default()) => {
            parse(&proxy, variable).map(Some)
        }
        _ => Ok(None),
    }
}

/// `source` says where the text stands.
pub(crate) fn parse(text: &str, source: &'static str) -> Result<Uri, Error> {
    let url = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let is_known = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https" | "socks5" | "socks5h"));
    // A slash in the password ends the address early, and a part of the password would be shown as the port.
    let is_whole =
        |url: &Uri| url.authority().is_some_and(|it| it.as_str().matches('@').eq(text.matches('@')));
    url.parse().ok().filter(is_known).filter(is_whole).ok_or(Error::BadProxy(source))
}

fn is_tls(server: &Uri) -> bool {
    server.scheme_str() == Some("https")
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(if is_tls(server) { 443 } else { 80 });
    host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        || no_proxy.to_lowercase().split(',').any(|entry| covers(entry.trim(), &host, port))
}

fn covers(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        Some((name, written)) if entry.parse::<IpAddr>().is_err() && written == port.to_string() => name,
        _ => entry,
    };
    match (address, name.strip_prefix("*.").or(name.strip_prefix('.'))) {
        _ if entry == "*" => true,
        (Some(address), _) => name.trim_matches(['[', ']']).parse() == Ok(address),
        (None, Some(domain)) => host.ends_with(&format!(".{domain}")),
        (None, None) => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_names_domains_addresses_networks_and_ports() {
        let examples = [
            (
                "https://api.example.com",
                ["*", "a,*", "example.com", ".example.com", "*.example.com", " API.example.com:443,"],
                ["", ",", "ample.com", "example.com:80", ".api.example.com", "0.0.0.0/0"],
            ),
            (
                "https://10.1.2.3:6443",
                ["*", "10.1.2.3", "10.0.0.0/8", "10.1.2.3:6443", "<local>,10.1.2.3", "a b,,10.1.0.0/16"],
                ["", "10.1.2.4", "10.1.2.3:443", ".2.3", "10.*", "11.0.0.0/8"],
            ),
            (
                "https://[fd00::1]:6443",
                ["*", "fd00::1", "fd00:0::1", "fd00::/8", "[fd00::1]:6443", "[fd00::1]"],
                ["", "fd00::2", "[fd00::1]:443", "fe00::/8", "fd00::1:6443", "::1"],
            ),
        ];
        for (server, exempting, others) in examples {
            let is_direct = |no_proxy| is_exempt(&Uri::from_static(server), no_proxy);
            assert_eq!(exempting.map(is_direct), [true; 6], "{server}");
            assert_eq!(others.map(is_direct), [false; 6], "{server}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_taken_for_the_address() {
        assert_eq!(parse("me:a%2Fb@proxy:3128", "").unwrap().host(), Some("proxy"));
        for text in ["http://me:a/b@proxy:3128", "http://me:1#b@proxy", "me:a@b?c@proxy"] {
            assert!(parse(text, "").is_err(), "{text}");
        }
    }

    #[test]
    fn a_fuzzed_proxy_and_its_exemptions_are_read_without_a_panic() {
        weir_fuzz::text(
            &["me:secret@proxy:3128 .example.com,10.0.0.0/8", "https://[fd00::1] [fd00::1]:443,*.a"],
            |text| {
                let (address, no_proxy) = text.split_once(' ').unwrap_or((text, ""));
                let Ok(url) = parse(address, "") else { return false };
                // One more entry exempts no less.
                assert!(is_exempt(&url, &format!("other,{no_proxy}")) >= is_exempt(&url, no_proxy));
                true
            },
        );
    }

    #[test]
    fn loopback_is_never_behind_a_proxy() {
        for server in ["https://localhost:6443", "https://127.0.0.2", "http://[::1]:8001"] {
            assert!(is_exempt(&Uri::from_static(server), ""), "{server}");
        }
    }
}
