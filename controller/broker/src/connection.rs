//! Where a broker is, and who calls it.

use std::net::IpAddr;

use reqwest::Url;

/// How to reach a broker, and as whom. It holds a password, so it is not `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Connection {
    pub endpoint: Endpoint,
    pub username: String,
    pub password: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Endpoint {
    /// Up to, and without, `/api`.
    pub url: Url,
    /// Where the URL's host is, if that is known without DNS.
    pub address: Option<IpAddr>,
    /// PEM certificates to trust in place of the system's.
    pub authority: Option<Vec<u8>>,
}

/// What a RabbitmqCluster says of its broker, beside the way in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClusterFacts {
    pub replicas: usize,
    pub are_all_ready: bool,
    /// A broker that does so at its first start does not make the default user.
    pub imports_definitions: bool,
    pub has_vault_tls: bool,
}

/// The management API's base. An error never repeats the text, which may hold a password.
pub fn parse_uri(text: &str) -> Result<Url, &'static str> {
    const MALFORMED: &str =
        "is not a URL: write the management API's, such as http://rabbitmq.messaging.svc:15672";
    // The quotes of an env file end up in the Secret that is made from it.
    let text = text.trim().trim_matches(['"', '\'']);
    let with_scheme = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let hosts = with_scheme.rsplit('@').next().unwrap_or_default();
    if hosts.split(['?', '#']).next().is_some_and(|hosts| hosts.contains([',', ';'])) {
        return Err("lists several addresses: write one, such as that of the Service in front of the nodes");
    }
    let mut url = Url::parse(&with_scheme).or(Err(MALFORMED))?;
    if !["http", "https"].contains(&url.scheme()) {
        return Err("is not http or https: write the management API's URL, usually on port 15672");
    }
    url.set_username("").and_then(|()| url.set_password(None)).or(Err(MALFORMED))?;
    url.set_query(None);
    url.set_fragment(None);
    let mut path = url.path().trim_end_matches('/');
    for page in ["/index.html", "/api/overview", "/api"] {
        path = path.strip_suffix(page).unwrap_or(path);
    }
    let path = path.to_owned();
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::parse_uri;

    #[test]
    fn a_uri_is_reduced_to_the_apis_base() {
        let uris = [
            ("rabbit:15672", "http://rabbit:15672/"),
            (" https://user:secret@rabbit/mq/api/?x#/queues\n", "https://rabbit/mq"),
            ("\"HTTP://Rabbit:15672/#/queues/%2F/a,b\"\r\n", "http://rabbit:15672/"),
            ("http://user:a,b@rabbit/api/overview", "http://rabbit/"),
            ("http://rabbit/mq/api/index.html", "http://rabbit/mq"),
            ("http://rabbit/api/api", "http://rabbit/api"),
            ("http://[::1]:15672/", "http://[::1]:15672/"),
        ];
        for (written, base) in uris {
            assert_eq!(parse_uri(written).unwrap().as_str(), base);
        }
        assert!(parse_uri("amqp://rabbit:5672").unwrap_err().contains("15672"));
        assert!(parse_uri("rabbit-0:15672,rabbit-1:15672").unwrap_err().contains("several addresses"));
        assert!(parse_uri("http://").unwrap_err().contains("not a URL"));
    }
}
