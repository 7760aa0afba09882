//! The data of a connection Secret, whether it comes from the API server or from a volume.

use std::collections::BTreeMap;

use crate::connection::{Connection, Endpoint, Identity, StreamPort};

#[derive(Debug, thiserror::Error)]
#[error("Secret {secret} has no text under the key {key}: add it")]
pub(crate) struct MissingKey {
    secret: String,
    key: &'static str,
}

pub(crate) struct Keys {
    /// Its name, for messages.
    pub secret: String,
    pub data: BTreeMap<String, Vec<u8>>,
}

impl Keys {
    pub(crate) fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        self.data.get(key).filter(|bytes| !bytes.is_empty()).cloned()
    }

    /// Without the byte order mark and the last line break that editors and `echo` leave.
    pub(crate) fn text(&self, key: &'static str) -> Result<String, MissingKey> {
        let text = self.bytes(key).and_then(|bytes| String::from_utf8(bytes).ok());
        let text =
            text.map(|text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned());
        text.ok_or_else(|| MissingKey { secret: self.secret.clone(), key })
    }

    pub(crate) fn identity(&self) -> Result<Identity, MissingKey> {
        Ok(Identity { chain: self.text("tls.crt")?.into(), key: self.text("tls.key")?.into() })
    }

    /// A Secret may hold the broker's own tls.crt, which is no client certificate. Only the key tells of one.
    pub(crate) fn optional_identity(&self) -> Result<Option<Identity>, MissingKey> {
        self.bytes("tls.key").map(|_| self.identity()).transpose()
    }

    pub(crate) fn stream_uri(&self) -> Result<StreamPort, MissingKey> {
        Ok(StreamPort::parse(&self.text("streamUri")?, &self.stream_uri_place()))
    }

    pub(crate) fn stream_uri_place(&self) -> String {
        format!("the streamUri in Secret {}", self.secret)
    }

    pub(crate) fn connection(
        &self,
        endpoint: Endpoint,
        stream_port: StreamPort,
    ) -> Result<Connection, MissingKey> {
        Ok(Connection {
            endpoint,
            username: self.text("username")?,
            password: self.text("password")?,
            stream_port,
        })
    }
}
