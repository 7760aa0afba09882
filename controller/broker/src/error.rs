//! How a call to a broker can fail.

use reqwest::StatusCode;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unreachable(String),
    #[error("it does not answer as RabbitMQ's management API does")]
    NotABroker,
    #[error("it answered 401{0}")]
    Unauthorized(Detail),
    #[error("it answered 404")]
    NotFound,
    #[error("it answered {}{}", .0.as_u16(), .1)]
    Failed(StatusCode, Detail),
}

/// The broker's own words for a failure, if it gave any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail(pub(crate) Option<String>);

impl std::fmt::Display for Detail {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().map_or(Ok(()), |reason| write!(f, " ({reason})"))
    }
}
