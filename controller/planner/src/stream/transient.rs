//! A trouble that may pass by itself, and how long status keeps quiet about it.

use std::time::Duration;

use weir_shared::{
    condition::Why,
    management::{ClusterFacts, Error},
    stream::Stream,
};

use super::explain;

/// A cluster gives a hung node up within 75 s, and then elects new leaders.
const HUNG_NODE_TIMEOUT: Duration = Duration::from_secs(120);
const START_TIMEOUT: Duration = Duration::from_secs(10);
/// A broker that answers no call for this long is not down by just one node.
pub(crate) const SILENCE_TIMEOUT: Duration = Duration::from_secs(40);

#[derive(Debug, PartialEq)]
pub(crate) struct TransientError {
    pub kind: TransientKind,
    pub why: Why,
}

impl TransientError {
    pub(crate) fn of_call(stream: &Stream, cluster: Option<ClusterFacts>, error: &Error) -> Self {
        let kind =
            if matches!(error, Error::TimedOut(_)) { TransientKind::Timeout } else { TransientKind::Lasting };
        Self { kind, why: explain::failed_call(stream, cluster, error) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TransientKind {
    /// A new partition has yet to run.
    Starting,
    /// A partition has most of its copies, but no leader.
    Election,
    /// A call got no answer.
    Timeout,
    /// Only a person or a returning node will cure it.
    Lasting,
}

impl TransientKind {
    /// `is_ready` tells whether status says so of the present spec, and `is_answering` whether the broker has
    /// answered any call within [`SILENCE_TIMEOUT`].
    pub(crate) fn is_news(self, lasted: Duration, is_ready: bool, is_answering: bool) -> bool {
        let patience = match self {
            Self::Starting => START_TIMEOUT,
            Self::Timeout if is_ready && !is_answering => SILENCE_TIMEOUT,
            Self::Election | Self::Timeout if is_ready => HUNG_NODE_TIMEOUT,
            Self::Election | Self::Timeout | Self::Lasting => Duration::ZERO,
        };
        lasted >= patience
    }
}
