//! The user that Weir calls as.

use serde::Deserialize;

use crate::{client::Broker, error::Error};

impl Broker {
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
