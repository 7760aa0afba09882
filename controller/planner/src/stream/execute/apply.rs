//! Makes a round of writes to the broker.

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::SignedDuration;
use weir_shared::{fault::counted, management::Error, stream::Stream};

use super::environment::{Environment, ManagementApi};
use crate::{
    driver::after,
    stream::{
        inputs::Attempts, plan::BrokerWrites, reservation::Reservation, snapshot::Snapshot,
        transient::TransientError, write::Write,
    },
};

/// The broker matches every queue against every policy at each change of one, so a round of them can take minutes.
/// The rest is left to the next pass, and an edit need not wait for it.
const POLICY_BUDGET: SignedDuration = SignedDuration::from_secs(2);

pub(super) struct Writer<'w, E: Environment> {
    pub environment: &'w E,
    pub snapshot: &'w Snapshot,
    pub stream: &'w Stream,
    pub broker: &'w E::Broker,
}

impl<E: Environment> Writer<'_, E> {
    /// Notes in `attempts` what the next round must know. An error ends the pass.
    pub(super) async fn make(
        &self,
        round: BrokerWrites,
        attempts: &mut Attempts,
        reservation: &mut Reservation,
    ) -> Result<(), TransientError> {
        let made = match round {
            BrokerWrites::Claim(write) => match self.write(write).await {
                Err(error) if error.is_refusal() => {
                    attempts.claim_refusal = Some(error);
                    Ok(())
                }
                made => made,
            },
            BrokerWrites::Reserve(streams) => {
                attempts.has_reserved = true;
                return self.reserve(&streams, reservation).await;
            }
            BrokerWrites::Build(writes) => {
                attempts.note_build(self.stream, &writes);
                self.write_all(writes).await
            }
            BrokerWrites::SetPolicies(writes) => {
                attempts.policy_writes = Some(writes.len());
                attempts.policy_error = self.write_policies(writes).await.err();
                Ok(())
            }
            BrokerWrites::Delete(writes) => self.write_all(writes).await,
        };
        made.map_err(|error| TransientError::of_call(self.stream, self.broker.cluster(), &error))
    }

    async fn reserve(&self, streams: &[String], reservation: &mut Reservation) -> Result<(), TransientError> {
        let timeout = reservation.begin_try(self.stream, self.environment.now());
        match self.broker.reserve(streams, timeout).await {
            Ok(()) => {
                let step = format!("reserve the first offsets of {}", counted(streams.len(), "stream"));
                tracing::info!(step, cause = "they are new", "wrote to the broker");
            }
            Err(error) => {
                let event = reservation.give_up(self.stream, streams, &error, self.environment.now())?;
                self.environment.record(self.snapshot, vec![event]);
            }
        }
        Ok(())
    }

    /// Streams are made and deleted several at a time. All else goes in order: while bindings are being made,
    /// clients must see a prefix of the partitions.
    async fn write_all(&self, writes: Vec<Write>) -> Result<(), Error> {
        let is_unordered =
            writes.iter().all(|write| matches!(write, Write::DeclareStream { .. } | Write::DeleteStream(_)));
        let width = if is_unordered { E::Broker::PARALLEL } else { 1 };
        let mut waiting = writes.into_iter();
        let mut running = FuturesUnordered::new();
        let mut outcome = Ok(());
        loop {
            // After a failure nothing more is begun, but what is under way is waited for.
            let room = if outcome.is_ok() { width - running.len() } else { 0 };
            for write in waiting.by_ref().take(room) {
                running.push(self.write(write));
            }
            match running.next().await {
                Some(made) => outcome = outcome.and(made),
                None => return outcome,
            }
        }
    }

    /// Makes the first of these writes, for as long as its budget lasts.
    async fn write_policies(&self, writes: Vec<Write>) -> Result<(), Error> {
        let until = after(self.environment.now(), POLICY_BUDGET);
        for write in writes {
            self.write(write).await?;
            if self.environment.now() >= until {
                break;
            }
        }
        Ok(())
    }

    async fn write(&self, write: Write) -> Result<(), Error> {
        let made = self.broker.write(&self.stream.topology.name, &write).await;
        match &made {
            Ok(()) => tracing::info!(step = write.to_string(), cause = write.cause(), "wrote to the broker"),
            Err(error) => tracing::warn!(error = error.to_string(), "cannot {write}"),
        }
        made
    }
}
