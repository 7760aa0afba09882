//! Writing to one stream, a message at a time.

use weir_shared::fault::word;

use super::{
    error::Error,
    login::Login,
    protocol::{ACCESS_REFUSED, FRAME_TOO_LARGE, OK, refusal},
    request::Request,
    session::Session,
};

/// It has no heartbeats, so it must not be kept idle for long. After an [`Error`], connect a new one.
pub struct Publisher {
    stream: String,
    session: Session,
}

impl Publisher {
    /// Any node will do, as it passes each message on to the stream's leader.
    pub async fn connect(login: &Login, vhost: &str, stream: &str) -> Result<Self, Error> {
        let mut publisher = Self { stream: stream.to_owned(), session: login.open(vhost, 0).await? };
        let replies = publisher.session.exchange(&[Request::DeclarePublisher { stream }]).await?;
        match replies.iter().try_for_each(|reply| publisher.check(reply.code)) {
            Ok(()) => Ok(publisher),
            Err(error) => {
                publisher.close().await;
                Err(error)
            }
        }
    }

    /// Returns once the stream's majority has it. After an error, the stream may have it or not.
    pub async fn publish(&mut self, message: &[u8]) -> Result<(), Error> {
        match self.session.publish(message).await {
            Ok(code) | Err(Error::Ended(code)) => self.check(code),
            Err(error) => Err(error),
        }
    }

    fn check(&self, code: u16) -> Result<(), Error> {
        let cause = match code {
            OK => return Ok(()),
            ACCESS_REFUSED => "the user lacks write permission on it".to_owned(),
            FRAME_TOO_LARGE => "it is larger than the broker's stream.frame_max: raise that".to_owned(),
            code => refusal(code).to_string(),
        };
        Err(Error::NotWritten(word(&self.stream), cause))
    }

    pub async fn close(self) {
        self.session.close().await;
    }
}
