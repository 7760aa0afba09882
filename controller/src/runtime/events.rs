//! Recording events. They are written apart from the passes, so that a slow write holds up no pod.

use std::{collections::HashMap, time::Duration};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1 as api},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
    core::ObjectMeta,
};
use prometheus_client::metrics::counter::Counter;
use serde_json::json;
use tokio::{sync::mpsc, time::sleep};
use weir_shared::{admission::Kind, crd::API_VERSION, event::Event, object::ObjectKey};

use super::errors::{describe, is_transient};
use crate::clock;

const MAX_NOTE_BYTES: usize = 1024;
const MAX_QUEUED: usize = 4096;
/// A repeat within this time continues a series, as it does in Kubernetes' own controllers.
const SERIES_TIMEOUT: SignedDuration = SignedDuration::from_mins(6);
const MAX_ATTEMPTS: usize = 3;
const RETRY: Duration = Duration::from_secs(1);
const MAX_SERIES: usize = 4096;

/// The object that an event is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Regarding {
    pub kind: Kind,
    pub key: ObjectKey,
    pub uid: String,
}

/// An event repeats another only if its message is the same too, so that a series hides nothing.
type Key = (Regarding, Event);

#[derive(Clone)]
pub(crate) struct Recorder {
    queue: mpsc::Sender<(Key, Timestamp)>,
    dropped: Counter,
}

impl Recorder {
    /// Also gives the work of writing the events, which lasts as long as any recorder.
    pub(crate) fn new(client: Client, dropped: Counter) -> (Self, impl Future<Output = ()>) {
        let (queue, mut queued) = mpsc::channel(MAX_QUEUED);
        let recorder = Self { queue, dropped: dropped.clone() };
        let mut writer = Writer { client, series: HashMap::new() };
        let work = async move {
            while let Some((key, at)) = queued.recv().await {
                // A namespace that is being deleted takes no events, and that is nothing to warn of.
                if let Err(error) = writer.write_with_retries(key, at).await {
                    tracing::debug!(error = describe(&error), "cannot write an event");
                    dropped.inc();
                }
            }
        };
        (recorder, work)
    }

    /// Logs the event at once, and writes it soon.
    pub(crate) fn record(&self, regarding: &Regarding, event: Event) {
        let Regarding { kind, key: ObjectKey { namespace, name }, .. } = regarding;
        let (kind, reason, note) = (kind.name(), event.reason.as_ref(), &event.message);
        if event.is_warning {
            tracing::warn!(kind, namespace, name, reason, note, "event");
        } else {
            tracing::info!(kind, namespace, name, reason, note, "event");
        }
        if self.queue.try_send(((regarding.clone(), event), clock::now())).is_err() {
            self.dropped.inc();
        }
    }
}

struct Writer {
    client: Client,
    series: HashMap<Key, Series>,
}

struct Series {
    /// The name of the Event object.
    name: String,
    count: i32,
    last_at: Timestamp,
}

impl Series {
    fn is_open(&self, now: Timestamp) -> bool {
        now.duration_since(self.last_at) < SERIES_TIMEOUT
    }
}

impl Writer {
    async fn write_with_retries(&mut self, key: Key, at: Timestamp) -> kube::Result<()> {
        for _ in 1..MAX_ATTEMPTS {
            match self.write(key.clone(), at).await {
                Err(error) if is_transient(&error) => sleep(RETRY).await,
                written => return written,
            }
        }
        self.write(key, at).await
    }

    async fn write(&mut self, key: Key, at: Timestamp) -> kube::Result<()> {
        let api = Api::<api::Event>::namespaced(self.client.clone(), &key.0.key.namespace);
        if let Some(series) = self.series.get_mut(&key).filter(|series| series.is_open(at)) {
            let count = series.count.saturating_add(1);
            let patch = json!({"series": {"count": count, "lastObservedTime": MicroTime(at)}});
            match api.patch(&series.name, &PatchParams::default(), &Patch::Merge(patch)).await {
                Ok(_) => {
                    (series.count, series.last_at) = (count, at);
                    return Ok(());
                }
                // The event has expired.
                Err(kube::Error::Api(status)) if status.code == 404 => {}
                Err(error) => return Err(error),
            }
        }
        let name = format!("weir.{:032x}", fastrand::u128(..));
        api.create(&PostParams::default(), &build(&name, &key, at)).await?;
        if self.series.len() >= MAX_SERIES {
            self.forget_older_half();
        }
        self.series.insert(key, Series { name, count: 1, last_at: at });
        Ok(())
    }

    fn forget_older_half(&mut self) {
        let mut all: Vec<_> = self.series.drain().collect();
        all.sort_by_key(|(_, series)| series.last_at);
        self.series = all.into_iter().skip(MAX_SERIES / 2).collect();
    }
}

fn build(name: &str, (regarding, event): &Key, at: Timestamp) -> api::Event {
    let note = &event.message[..event.message.floor_char_boundary(MAX_NOTE_BYTES)];
    api::Event {
        metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
        event_time: Some(MicroTime(at)),
        regarding: Some(ObjectReference {
            api_version: Some(API_VERSION.to_owned()),
            kind: Some(regarding.kind.name().to_owned()),
            namespace: Some(regarding.key.namespace.clone()),
            name: Some(regarding.key.name.clone()),
            uid: Some(regarding.uid.clone()),
            ..ObjectReference::default()
        }),
        type_: Some(if event.is_warning { "Warning" } else { "Normal" }.to_owned()),
        action: Some("Reconcile".to_owned()),
        reason: Some(event.reason.as_ref().to_owned()),
        note: Some(note.to_owned()),
        reporting_controller: Some("weir.dev/controller".to_owned()),
        reporting_instance: Some("weir-controller".to_owned()),
        ..api::Event::default()
    }
}
