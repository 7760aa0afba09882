//! Reads the Secrets and ConfigMaps of `restartOn`: by name, once in each resync, after each edit, and soon after
//! a transient error.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures::future::join_all;
use hmac::{Hmac, Mac};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::{Resource, api::GetParams, core::Request};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use sha2::Sha256;
use weir_planner::consumer::input::SourceError;
use weir_shared::{
    consumer::{Source, SourceKind},
    digest,
    object::ObjectKey,
};

use super::resources::consumer::KnownConsumer;
use crate::runtime::{
    api::ApiClient,
    errors::{describe, is_transient},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// The digest of each object, or why there is none.
type Digests = BTreeMap<Source, Result<String, SourceError>>;

pub(crate) struct Sources {
    max_age: Duration,
    latest: Mutex<HashMap<ObjectKey, Read>>,
}

struct Read {
    /// The consumer's uid and generation.
    version: (Option<String>, Option<i64>),
    expires_at: Instant,
    /// After a transient error. It doubles, as each read holds up a pass.
    pause: Option<Duration>,
    digests: Digests,
}

fn version(known: &KnownConsumer) -> (Option<String>, Option<i64>) {
    (known.metadata.uid.clone(), known.metadata.generation)
}

impl Sources {
    pub(crate) fn new(max_age: Duration) -> Self {
        Self { max_age, latest: Mutex::default() }
    }

    /// An edit reads them anew, so that a Secret and a pod spec that are applied together make one rollout.
    pub(crate) async fn refresh(&self, api_client: &ApiClient, known: &KnownConsumer) {
        let Some(consumer) = known.spec.as_ref().ok().filter(|it| !it.restart_on.is_empty()) else {
            return self.forget(&known.key);
        };
        let is_current = |read: &Read| read.version == version(known) && Instant::now() < read.expires_at;
        if self.latest.lock().get(&known.key).is_some_and(is_current) {
            return;
        }
        let (at, namespace) = (Instant::now(), &known.key.namespace);
        let reads =
            consumer.restart_on.iter().map(async |it| (it.clone(), read(api_client, namespace, it).await));
        let digests: Digests = join_all(reads).await.into_iter().collect();
        let has_failed = digests.values().any(|read| read.as_ref().is_err_and(|error| error.is_transient));
        let mut latest = self.latest.lock();
        let last_pause = latest.get(&known.key).and_then(|read| read.pause);
        let pause = has_failed.then(|| last_pause.map_or(FIRST_PAUSE, |pause| pause * 2).min(self.max_age));
        let expires_at = pause.map_or(at + self.max_age, |pause| Instant::now() + pause);
        latest.insert(known.key.clone(), Read { version: version(known), expires_at, pause, digests });
    }

    pub(crate) fn digests(&self, known: &KnownConsumer) -> Digests {
        let latest = self.latest.lock();
        let read = latest.get(&known.key).filter(|read| read.version == version(known));
        read.map(|read| read.digests.clone()).unwrap_or_default()
    }

    /// How soon they must be read again.
    pub(crate) fn due_in(&self, consumer: &ObjectKey) -> Duration {
        self.latest
            .lock()
            .get(consumer)
            .map_or(Duration::MAX, |read| read.expires_at.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn forget(&self, consumer: &ObjectKey) {
        self.latest.lock().remove(consumer);
    }
}

async fn read(api_client: &ApiClient, namespace: &str, source: &Source) -> Result<String, SourceError> {
    let lasting = |message: &str| SourceError { message: message.to_owned(), is_transient: false };
    let path = match source.kind {
        SourceKind::Secret => Secret::url_path(&(), Some(namespace)),
        SourceKind::ConfigMap => ConfigMap::url_path(&(), Some(namespace)),
    };
    let request = Request::new(path)
        .get(&source.name, &GetParams::default())
        .map_err(|error| lasting(&error.to_string()))?;
    // The client would log a reply that it cannot parse, so it is asked for the text.
    match api_client.client.request_text(request).await {
        Ok(text) => keyed_digest(&text).ok_or_else(|| lasting("the API server's reply cannot be read")),
        Err(kube::Error::Api(status)) if status.code == 404 => Err(lasting("it does not exist")),
        Err(error) => Err(SourceError { message: describe(&error), is_transient: is_transient(&error) }),
    }
}

/// The key is the object's uid, so that nobody who can read only a pod can test a guess at the data.
fn keyed_digest(object: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Object {
        metadata: Metadata,
        #[serde(default)]
        data: BTreeMap<String, String>,
        #[serde(default)]
        binary_data: BTreeMap<String, String>,
    }
    #[derive(Deserialize)]
    struct Metadata {
        uid: String,
    }
    let Object { metadata, data, binary_data } = serde_json::from_str(object).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(metadata.uid.as_bytes()).ok()?;
    let tag = mac.chain_update(json!([data, binary_data]).to_string()).finalize().into_bytes();
    Some(digest::of_texts([format!("{tag:x}")]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If the pinned value changes, upgrading Weir would restart every pod that has `restartOn`.
    #[test]
    fn a_digest_rests_on_the_data_and_the_uid_alone() {
        let with = |fields| {
            let mut object = json!({"metadata": {"uid": "u1"}, "data": {"password": "aHVudGVyMg=="}});
            json_patch::merge(&mut object, &fields);
            keyed_digest(&object.to_string()).unwrap()
        };
        let pinned = "8d27beb3c2f3d21a";
        assert_eq!(with(json!({})), pinned);
        assert_eq!(with(json!({"metadata": {"labels": {"a": "b"}, "resourceVersion": "9"}})), pinned);
        for change in
            [json!({"metadata": {"uid": "u2"}}), json!({"data": null}), json!({"binaryData": {"a": "AA=="}})]
        {
            assert_ne!(with(change), pinned);
        }
    }
}
