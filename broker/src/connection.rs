//! Where a broker is, and who calls it.

use std::net::IpAddr;

use reqwest::Url;
use weir_shared::digest;

use crate::destination::{self, LinkLocal};

/// How to reach a broker, and as whom. It holds a password, so it is not `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Connection {
    pub endpoint: Endpoint,
    pub username: String,
    pub password: String,
    pub stream_port: StreamPort,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Endpoint {
    /// Up to, and without, `/api`.
    pub url: Url,
    /// Where the URL's host is, if that is known without DNS.
    pub address: Option<IpAddr>,
    /// PEM certificates to trust in place of the system's.
    pub authority: Option<Vec<u8>>,
    pub identity: Option<Identity>,
}

impl Endpoint {
    pub(crate) fn at(url: Url) -> Self {
        Self { url, address: None, authority: None, identity: None }
    }

    /// It tells a new address from the last, and does not show either.
    pub fn digest(&self) -> String {
        digest::of_texts([self.url.as_str()])
    }

    /// A name is checked as it is resolved.
    pub(crate) fn check_destination(&self) -> Result<(), LinkLocal> {
        let written = self.url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
        written.into_iter().chain(self.address).try_for_each(destination::check)
    }

    pub(crate) fn is_tls(&self) -> bool {
        self.url.scheme() == "https"
    }
}

/// A client certificate, in PEM.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
}

/// Where the stream protocol is served. Unless it is given, the host and the use of TLS are the management API's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StreamPort {
    Given {
        host: String,
        port: u16,
        is_tls: bool,
    },
    /// The management API must work all the same, so this is no failure to resolve the reference.
    Malformed(String),
    /// The port of a RabbitmqCluster's Service, if it has one.
    OfService(Option<u16>),
    /// The broker is asked for its listener.
    OfListener,
}

impl StreamPort {
    /// `source` says where `text` stands. The text is never repeated, as it may hold a password.
    pub(crate) fn parse(text: &str, source: &str) -> Self {
        let given = Url::parse(unquoted(text)).ok().and_then(|url| {
            let is_tls = match url.scheme() {
                "rabbitmq-stream" => false,
                "rabbitmq-stream+tls" => true,
                _ => return None,
            };
            let port = url.port().unwrap_or(Self::usual(is_tls));
            Some(Self::Given {
                host: url.host_str().filter(|host| !host.contains(','))?.to_owned(),
                port,
                is_tls,
            })
        });
        given.unwrap_or_else(|| Self::Malformed(source.to_owned()))
    }

    pub(crate) fn usual(is_tls: bool) -> u16 {
        if is_tls { 5551 } else { 5552 }
    }
}

/// The quotes of an env file end up in the Secret that is made from it.
fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// The management API's base. An error never repeats the text, which may hold a password.
pub(crate) fn parse_uri(text: &str) -> Result<Url, &'static str> {
    const MALFORMED: &str =
        "is not a URL: write the management API's, such as http://rabbitmq.messaging.svc:15672";
    let text = unquoted(text);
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
    use super::*;

    #[test]
    fn a_fuzzed_address_keeps_no_login() {
        weir_fuzz::text(&["https://me:secret@[::1]:15671/mq/api/?a#b", "'rabbit:15672'"], |text| {
            if let StreamPort::Given { host, .. } =
                StreamPort::parse(&text.replacen("https", "rabbitmq-stream", 1), "")
            {
                assert!(!host.contains(['@', '/']), "{host}");
            }
            let is_bare =
                |url: &Url| assert!(!url.authority().contains('@') && url.query().is_none(), "{url}");
            parse_uri(text).inspect(is_bare).is_ok()
        });
    }

    #[test]
    fn a_stream_uri_gives_a_host_a_port_and_whether_to_use_tls() {
        let given = |host: &str, port, is_tls| StreamPort::Given { host: host.to_owned(), port, is_tls };
        let uris = [
            ("rabbitmq-stream://rabbit", given("rabbit", 5552, false)),
            ("'rabbitmq-stream+tls://user:secret@rabbit/%2f'\n", given("rabbit", 5551, true)),
            ("rabbitmq-stream://[::1]:7", given("[::1]", 7, false)),
        ];
        for (written, expected) in uris {
            assert_eq!(StreamPort::parse(written, "here"), expected);
        }
        for written in ["rabbit:5552", "amqp://rabbit", "rabbitmq-stream://", "rabbitmq-stream://a,b"] {
            assert_eq!(
                StreamPort::parse(written, "here"),
                StreamPort::Malformed("here".to_owned()),
                "{written}"
            );
        }
    }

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

    #[test]
    fn a_link_local_address_is_refused_however_it_is_written() {
        let check_uri = |uri| Endpoint::at(parse_uri(uri).unwrap()).check_destination();
        for uri in [
            "169.254.0.7",
            "http://0xa9fe0007/",
            "http://2851995655",
            "http://[::ffff:a9fe:7]",
            "[fe80::7]:80",
        ] {
            assert_eq!(check_uri(uri), Err(LinkLocal), "{uri}");
        }
        assert_eq!(check_uri("rabbit:15672"), Ok(()));
        let service =
            Endpoint { address: "169.254.0.7".parse().ok(), ..Endpoint::at(parse_uri("rabbit").unwrap()) };
        assert_eq!(service.check_destination(), Err(LinkLocal));
    }
}
