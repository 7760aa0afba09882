//! The user that Weir calls as.

use serde::Deserialize;
use weir_shared::management::Error;

use crate::client::Broker;

impl Broker {
    /// Whether the broker shows it other users' connections. Otherwise it leaves them out, and says nothing.
    pub async fn is_monitoring(&self) -> Result<bool, Error> {
        Ok(self.tags().await?.iter().any(|tag| tag == "monitoring" || tag == "administrator"))
    }

    /// The user's tags.
    pub async fn tags(&self) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct User {
            tags: Vec<String>,
        }
        match self.get::<User>(&["whoami"], "").await {
            Err(Error::NotFound) => Err(Error::NotABroker),
            reply => reply.map(|user| user.tags),
        }
    }
}
