//! Takes a reset's step.

use kube::{ResourceExt, core::ObjectMeta};
use weir_planner::{
    consumer::input::Snapshot,
    reset::{self, Step},
};
use weir_shared::{
    admission::Kind,
    event::Event,
    object::{ObjectKey, Stored},
    reset::{OffsetReset, OffsetResetStatus},
};

use super::observe::Source;
use crate::{
    consumer::{Observer, stored_reset::FINALIZER},
    runtime::{
        errors::StepError,
        events::{Recorder, Regarding},
    },
};

pub(crate) struct Apply<'a> {
    pub observer: &'a Observer,
    pub recorder: &'a Recorder,
    pub stored: &'a Stored<OffsetReset>,
    pub consumer: &'a ObjectKey,
    pub snapshot: Option<Snapshot>,
}

impl Apply<'_> {
    pub(crate) async fn make(
        &self,
        step: &Step,
        last_store: &mut Option<Result<(), String>>,
    ) -> Result<(), StepError> {
        match step {
            Step::Ask(_) | Step::Wait | Step::Rest => {}
            Step::Report(status, event) => {
                self.write_status(&self.stored.metadata, status).await?;
                self.record(event);
            }
            Step::Record(status) => {
                let guarded = self.set_finalizer(true).await?;
                self.write_status(&guarded.metadata, status).await?;
                // The log outlasts the reset, and an event names only a few partitions.
                for it in &status.partitions {
                    tracing::info!(
                        key = it.routing_key,
                        from = it.from,
                        to = it.to,
                        "recorded an offset to store"
                    );
                }
            }
            // The next pass reads the offsets back, and tells of any failure.
            Step::Store(offsets) => match last_store.insert(self.store(offsets).await) {
                Ok(()) => {
                    tracing::info!(count = offsets.len(), cause = "status records them", "stored offsets")
                }
                Err(error) => tracing::warn!(error, "cannot store the offsets; will retry"),
            },
            Step::Release(event) => {
                self.record(event);
                self.set_finalizer(false).await?;
            }
        }
        Ok(())
    }

    async fn store(&self, offsets: &[(String, u64)]) -> Result<(), String> {
        reset::store(Source::of(self.observer, self.snapshot.as_ref()).get(), offsets).await
    }

    async fn write_status(&self, of: &ObjectMeta, status: &OffsetResetStatus) -> Result<(), StepError> {
        let written = self.observer.cluster.write_status::<Stored<OffsetReset>>(of, status).await;
        written.map_err(|error| StepError::new("write the status", error))?;
        if let Some(it) = status.conditions.first() {
            tracing::info!(cause = it.message, "reported {}={}/{}", it.type_, it.status, it.reason);
        }
        Ok(())
    }

    async fn set_finalizer(&self, is_wanted: bool) -> Result<Stored<OffsetReset>, StepError> {
        if self.stored.finalizers().iter().any(|it| it == FINALIZER) == is_wanted {
            return Ok(self.stored.clone());
        }
        let step = if is_wanted { "add the finalizer" } else { "remove the finalizer" };
        let patched = self.observer.cluster.set_finalizer(&self.stored.metadata, FINALIZER, is_wanted).await;
        patched.map_err(|error| StepError::new(step, error))
    }

    fn record(&self, event: &Option<Event>) {
        let uid = self.observer.caches.consumers.get(self.consumer).and_then(|it| it.metadata.uid.clone());
        let regarding = match uid {
            Some(uid) => Regarding { kind: Kind::SuperStreamConsumer, key: self.consumer.clone(), uid },
            None => Regarding {
                kind: Kind::OffsetReset,
                key: ObjectKey::of(&self.stored.metadata),
                uid: self.stored.uid().unwrap_or_default(),
            },
        };
        event.iter().for_each(|event| self.recorder.record(&regarding, event.clone()));
    }
}
