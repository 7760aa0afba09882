//! Writing events.

use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{api::PostParams, core::ObjectMeta};

use super::{Cluster, describe};
use crate::notice::Notice;

const MAX_NOTE_BYTES: usize = 1024;

impl Cluster {
    /// Logs the notice and writes it as an event. A failure is only logged: a namespace that is being deleted
    /// takes no events, and that must hold nothing up.
    pub async fn announce(&self, about: &ObjectReference, notice: Notice) {
        let Notice { is_warning, reason, mut message } = notice;
        let [kind, namespace, name] =
            [&about.kind, &about.namespace, &about.name].map(|it| it.as_deref().unwrap_or_default());
        if is_warning {
            tracing::warn!(kind, namespace, name, reason, note = message, "event");
        } else {
            tracing::info!(kind, namespace, name, reason, note = message, "event");
        }
        message.truncate(message.floor_char_boundary(MAX_NOTE_BYTES));
        let event = Event {
            metadata: ObjectMeta {
                name: Some(format!("weir.{:032x}", fastrand::u128(..))),
                ..ObjectMeta::default()
            },
            event_time: Some(MicroTime(Timestamp::now())),
            regarding: Some(ObjectReference { resource_version: None, ..about.clone() }),
            type_: Some(if is_warning { "Warning" } else { "Normal" }.to_owned()),
            action: Some("Reconcile".to_owned()),
            reason: Some(reason),
            note: Some(message),
            reporting_controller: Some("weir.dev/controller".to_owned()),
            reporting_instance: Some("weir-controller".to_owned()),
            ..Event::default()
        };
        if let Err(error) = self.api(namespace).create(&PostParams::default(), &event).await {
            tracing::debug!(error = describe(&error), "cannot write the event");
        }
    }
}
