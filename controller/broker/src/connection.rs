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

/// The management API's base. An error never repeats the text, which may hold a password.
pub fn parse_uri(text: &str) -> Result<Url, &'static str> {
    const MALFORMED: &str =
        "is not a URL: write the management API's, such as http://rabbitmq.messaging.svc:15672";
    let text = text.trim();
    let with_scheme = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let mut url = Url::parse(&with_scheme).or(Err(MALFORMED))?;
    if !["http", "https"].contains(&url.scheme()) {
        return Err("is not http or https: write the management API's URL, usually on port 15672");
    }
    url.set_username("").and_then(|()| url.set_password(None)).or(Err(MALFORMED))?;
    url.set_query(None);
    url.set_fragment(None);
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(path.strip_suffix("/api").unwrap_or(&path));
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
            ("http://[::1]:15672/", "http://[::1]:15672/"),
        ];
        for (written, base) in uris {
            assert_eq!(parse_uri(written).unwrap().as_str(), base);
        }
        assert!(parse_uri("amqp://rabbit:5672").unwrap_err().contains("15672"));
        assert!(parse_uri("http://").unwrap_err().contains("not a URL"));
    }
}
