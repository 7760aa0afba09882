//! A tenant's own way into the stream port.

use std::{fs, path::Path};

use super::{
    address::Address,
    error::Error,
    session::{Client, Session},
};
use crate::{
    connection::StreamPort,
    keys::{Keys, MissingKey},
    tls,
};

const KEYS: [&str; 6] = ["streamUri", "username", "password", "ca.crt", "tls.crt", "tls.key"];

/// It holds a password, so it is not `Debug`.
pub struct Login {
    address: Address,
    username: String,
    password: String,
}

impl Login {
    /// Reads the Secret of this name from the folder where it is mounted.
    pub fn read(secret: &str, folder: &Path) -> Result<Self, Error> {
        let files =
            KEYS.into_iter().filter_map(|key| Some((key.to_owned(), fs::read(folder.join(key)).ok()?)));
        let keys = Keys { secret: secret.to_owned(), data: files.collect() };
        let StreamPort::Given { host, port, is_tls } = keys.stream_uri()? else {
            return Err(Error::MalformedUri(keys.stream_uri_place()));
        };
        let identity = keys.optional_identity()?;
        let config =
            is_tls.then(|| tls::config(keys.bytes("ca.crt").as_deref(), identity.as_ref())).transpose();
        let config = config
            .map_err(|problem| Error::Unusable(format!("Secret {secret} cannot be used: {problem}")))?;
        Ok(Self {
            address: Address::new(&host, port, config),
            username: keys.text("username")?,
            password: keys.text("password")?,
        })
    }

    pub(super) async fn open(&self, vhost: &str, heartbeat_seconds: u32) -> Result<Session, Error> {
        let Self { address, username, password } = self;
        let mut session = Session::over(address.dial().await?);
        session
            .log_in(Client { connection_name: "weir-sidecar", username, password, vhost, heartbeat_seconds })
            .await?;
        Ok(session)
    }
}

impl From<MissingKey> for Error {
    fn from(error: MissingKey) -> Self {
        Self::Unusable(error.to_string())
    }
}
