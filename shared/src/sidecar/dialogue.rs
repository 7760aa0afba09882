//! What the plugin and the sidecar's commands say to each other, over `kubectl exec`. Each side writes lines of JSON.
//!
//! | Command | Reads | Writes |
//! |---|---|---|
//! | [`PEEK`] | one [`Query`] | [`Shown`] messages |
//! | [`TAKE_LETTERS`] | one [`Claim`], and a [`Verdict`] for each letter | [`Letter`]s |
//! | [`ASK`] | [`Request`]s for the running sidecar | a [`Reply`] to each |
//!
//! A command writes each of those as a [`Line`].

use base64::{Engine, display::Base64Display, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

pub const PEEK: &str = "peek";
pub const TAKE_LETTERS: &str = "take-letters";
pub const ASK: &str = "ask";
/// It keeps a pod alive for the first two, where no sidecar runs.
pub const IDLE: &str = "idle";

/// The end is said, so that a lost connection cannot pass for it.
#[derive(Debug, Deserialize, Serialize)]
pub enum Line<T> {
    Item(T),
    End,
    Error(String),
}

/// A stream, and the name whose offset tells where its waiting messages begin.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Place {
    /// The name of the mounted Secret, for an error.
    pub secret: String,
    pub vhost: String,
    pub stream: String,
    pub name: String,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Query {
    pub place: Place,
    /// By default, the offset after the stored one.
    pub from: Option<u64>,
    pub count: u32,
    pub subject: Subject,
}

#[derive(Debug, Deserialize, Serialize)]
pub enum Subject {
    Messages,
    /// Those of one routing key, or all.
    Letters(Option<String>),
}

/// It tells a message from one at the same offset of a partition that was made anew.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct MessageId {
    pub offset: u64,
    /// That of its chunk.
    pub checksum: u32,
}

/// A message, as its handler would get it.
#[derive(Debug, Deserialize, Serialize)]
pub struct Shown {
    pub id: MessageId,
    pub written_at: Timestamp,
    /// Present for a dead letter.
    pub source: Option<Source>,
    pub properties: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: Blob,
}

/// Where a dead letter's message lay, and when and why it was set aside.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub partition: String,
    pub routing_key: String,
    pub offset: u64,
    pub written_at: Timestamp,
    pub set_aside_at: Timestamp,
    pub reason: String,
}

/// Asks for the letters that wait, one at a time, and for nobody else to get them meanwhile.
#[derive(Debug, Deserialize, Serialize)]
pub struct Claim {
    pub place: Place,
    /// The claim ends if a verdict takes longer, as the plugin may be gone without a word.
    pub patience_seconds: u64,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Letter {
    pub id: MessageId,
    /// Absent if Weir did not write it.
    pub source: Option<Source>,
    pub bytes: Blob,
}

/// The next line comes once this has been carried out.
#[derive(Debug, Deserialize, Serialize)]
pub enum Verdict {
    /// It waits no longer.
    Settled,
    /// It is written anew, with the handler's new reason if there is one.
    Again(Option<String>),
}

#[derive(Debug, Deserialize, Serialize)]
pub enum Request {
    /// The reply comes once the sidecar has let go of its partitions.
    Stop,
    /// It may be repeated until the reply is final.
    SetAside {
        partition: String,
        message: MessageId,
        /// Where a redrive will look for it.
        letters: String,
        /// Whether to take the partition although the handler does not listen.
        may_subscribe: bool,
    },
    Redrive(Blob),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Reply {
    Done,
    /// This sidecar does not read the partition now.
    NotHere,
    /// With what it waits for.
    Pending(String),
    /// The message has been handled, or is gone.
    Passed,
    /// The handler asks for a dead letter, for this reason.
    Rejected(String),
    /// The handler has not tried the message.
    Away(String),
    Failed(String),
}

/// Bytes, in Base64.
#[derive(Clone, Debug, PartialEq)]
pub struct Blob(pub bytes::Bytes);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0, &BASE64_STANDARD))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decoded = BASE64_STANDARD.decode(<&str>::deserialize(deserializer)?);
        decoded.map(|bytes| Self(bytes.into())).map_err(D::Error::custom)
    }
}
