//! Finding the stream port, and dialling it. Weir never dials an address that the broker advertises.

use std::{net::IpAddr, sync::Arc, time::Duration};

use rustls::{ClientConfig, pki_types::ServerName};
use serde::Deserialize;
use serde_json::Value;
use tokio::{net::TcpStream, time::Instant};
use tokio_rustls::TlsConnector;

use super::{
    error::Error,
    session::{Socket, in_time},
};
use crate::{client::Broker, connection::StreamPort, destination, tls};

const LISTENER_MAX_AGE: Duration = Duration::from_secs(30);

pub(super) struct Address {
    host: String,
    /// Where the host is, if that is known without DNS.
    known_at: Option<IpAddr>,
    port: u16,
    tls: Option<TlsConnector>,
}

impl Address {
    pub(super) async fn of(broker: &Broker) -> Result<Self, Error> {
        let endpoint = &broker.connection.endpoint;
        let (management_host, is_tls) = (endpoint.url.host_str().unwrap_or_default(), endpoint.is_tls());
        let absent = || if is_tls { Error::NoTlsListener } else { Error::NoListener };
        let (host, port, is_tls) = match &broker.connection.stream_port {
            StreamPort::Given { host, port, is_tls } => (host.as_str(), *port, *is_tls),
            StreamPort::Malformed(source) => return Err(Error::MalformedUri(source.clone())),
            StreamPort::OfService(port) => (management_host, port.ok_or_else(absent)?, is_tls),
            StreamPort::OfListener => {
                (management_host, listener(broker, is_tls).await?.ok_or_else(absent)?, is_tls)
            }
        };
        let config = is_tls.then(|| tls::config(endpoint.authority.as_deref(), endpoint.identity.as_ref()));
        let address = Self::new(host, port, config.transpose().map_err(Error::Unusable)?);
        Ok(Self { known_at: endpoint.address.filter(|_| host == management_host), ..address })
    }

    pub(super) fn new(host: &str, port: u16, config: Option<ClientConfig>) -> Self {
        Self {
            known_at: None,
            // A URL has an IPv6 address in brackets.
            host: host.trim_matches(['[', ']']).to_owned(),
            port,
            tls: config.map(|config| Arc::new(config).into()),
        }
    }

    pub(super) async fn dial(&self) -> Result<Box<dyn Socket>, Error> {
        let failed = |error| Error::of_io(&error, &self.host);
        in_time(async {
            let socket = match self.known_at {
                Some(address) => TcpStream::connect((address, self.port)).await,
                None => {
                    let addresses = destination::resolve(&self.host, self.port).await.map_err(failed)?;
                    TcpStream::connect(addresses.as_slice()).await
                }
            };
            let socket = socket.map_err(failed)?;
            socket.set_nodelay(true).map_err(failed)?;
            let Some(tls) = &self.tls else { return Ok(Box::new(socket) as Box<dyn Socket>) };
            let name = ServerName::try_from(self.host.clone())
                .or(Err(Error::Unusable("its host is no name that TLS can check".to_owned())))?;
            Ok(Box::new(tls.connect(name, socket).await.map_err(failed)?))
        })
        .await
    }
}

/// The port of the broker's listener, if it has one. The overview is dear, so its answer is kept for a while.
async fn listener(broker: &Broker, is_tls: bool) -> Result<Option<u16>, Error> {
    let mut known = broker.pool.stream_listener.lock().await;
    match *known {
        Some((asked_at, port)) if asked_at.elapsed() < LISTENER_MAX_AGE => Ok(port),
        _ => Ok(known.insert((Instant::now(), ask_for_listener(broker, is_tls).await?)).1),
    }
}

async fn ask_for_listener(broker: &Broker, is_tls: bool) -> Result<Option<u16>, Error> {
    #[derive(Deserialize)]
    struct Overview {
        listeners: Option<Vec<Listener>>,
    }
    #[derive(Deserialize)]
    struct Listener {
        protocol: String,
        port: Value,
    }
    let overview: Overview = broker.get(&["overview"], "").await.map_err(Error::PortUnknown)?;
    // A user without the monitoring tag is shown none.
    let Some(listeners) = overview.listeners else { return Ok(Some(StreamPort::usual(is_tls))) };
    let protocol = if is_tls { "stream/ssl" } else { "stream" };
    Ok(listeners.iter().filter(|it| it.protocol == protocol).find_map(|it| it.port.as_u64()?.try_into().ok()))
}
