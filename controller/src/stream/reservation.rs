//! Uses up offsets 0 and 1 of new partitions, so that a start can be stored before their first messages.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use weir_broker::{
    Broker,
    stream::{Error, Probe},
};
use weir_shared::{
    condition::Why,
    event::Event,
    fault::{counted, some_of, word},
    reason::Reason,
    stream::Stream,
};

use super::plan::doubt::{Hiccup, HiccupKind};
use crate::monitor;

/// After this, the partitions are made without, unless the spec insists.
const MAX_WAIT: Duration = Duration::from_secs(30);
/// The last try begins this long before that, so that it can still tell its cause.
const LAST_TRY: Duration = Duration::from_secs(2);

/// For the partitions that are being made.
#[derive(Default)]
pub(crate) struct Reservation {
    gives_up_at: Option<Instant>,
}

impl Reservation {
    /// It is endless, unless a last try is to come.
    pub(crate) fn time_to_last_try(&self) -> Duration {
        let left =
            self.gives_up_at.and_then(|moment| (moment - LAST_TRY).checked_duration_since(Instant::now()));
        left.unwrap_or(Duration::MAX)
    }

    /// The error is why the partitions may not yet be bound. The event says that they are bound without.
    pub(super) async fn try_for(
        &mut self,
        broker: &Broker,
        stream: &Stream,
        partitions: &[String],
    ) -> Result<Option<Event>, Hiccup> {
        let is_required = stream.reserve_first_offsets == Some(true);
        let gives_up_at = *self.gives_up_at.get_or_insert_with(|| Instant::now() + MAX_WAIT);
        let reserving = reserve(broker, &stream.topology.vhost, partitions);
        let reserved = if is_required {
            reserving.await
        } else {
            let in_time = timeout_at(gives_up_at.max(Instant::now() + LAST_TRY), reserving).await;
            in_time.unwrap_or(Err(Error::TimedOut(MAX_WAIT.as_secs())))
        };
        let Err(error) = reserved else { return Ok(None) };
        let cause = monitor::explain::stream_port(&error);
        // A broker that is too old ends the connection.
        if !is_required && (gives_up_at <= Instant::now() + LAST_TRY || matches!(error, Error::Ended(_))) {
            let message = format!(
                "offsets 0 and 1 of {} are not reserved, so no start can be stored there once a message has come: {cause}",
                some_of(partitions.iter().map(|name| word(name)))
            );
            return Ok(Some(Event::warning(Reason::OffsetsNotReserved, message)));
        }
        let until = if is_required { "or reserveFirstOffsets is removed" } else { "for 30 s at most" };
        let message =
            format!("no new partition is bound until its first offsets are reserved, {until}: {cause}");
        Err(Hiccup { kind: HiccupKind::Lasting, why: Why::new(Reason::StreamPortUnreachable, message) })
    }
}

async fn reserve(broker: &Broker, vhost: &str, partitions: &[String]) -> Result<(), Error> {
    let mut probe = Probe::connect(broker, vhost).await?;
    probe.reserve(partitions).await?;
    probe.close().await;
    let step = format!("reserve the first offsets of {}", counted(partitions.len(), "stream"));
    tracing::info!(step, cause = "they are new", "wrote to the broker");
    Ok(())
}
