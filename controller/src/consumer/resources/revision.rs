//! The last good spec, kept in a ControllerRevision.

use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::{Resource, api::PostParams, core::ObjectMeta};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use weir_planner::consumer::{
    input::{Revision, Snapshot},
    writes::LastGood,
};
use weir_shared::{
    consumer::Template,
    digest,
    naming::CONSUMER_LABEL,
    object::{ObjectKey, lean_metadata},
};

use super::ownership::{dependents, owned_metadata, owner};
use crate::runtime::{api::ApiClient, cache::Cached};

/// To patch an object, the API server writes all of it anew in Go's JSON, which escapes these. A revision's data
/// must not change by a byte, so unless they are escaped already, every patch is refused.
const ESCAPED_BY_GO: [char; 5] = ['&', '<', '>', '\u{2028}', '\u{2029}'];
const ESCAPED_ANNOTATION: &str = "weir.dev/escaped";

/// With its data left as text, as one that cannot be parsed would stop the watch of all.
#[derive(Clone, Debug, Deserialize, Serialize, Resource)]
#[resource(inherit = ControllerRevision)]
pub(crate) struct StoredRevision {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    data: Option<Box<RawValue>>,
    #[serde(default)]
    revision: i64,
}

impl StoredRevision {
    fn with(&self, template: Template) -> Option<Revision> {
        let (owner, owner_uid) = owner(&self.metadata)?;
        Some(Revision {
            owner: owner.to_owned(),
            name: self.metadata.name.clone()?,
            uid: self.metadata.uid.clone()?,
            owner_uid: owner_uid.to_owned(),
            serial: self.revision,
            template,
            is_patchable: is_patchable(&self.metadata, self.data.as_ref()?.get()),
        })
    }
}

impl Cached for Revision {
    type Watched = StoredRevision;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(object: StoredRevision) -> Option<Self> {
        object.with(serde_json::from_str(object.data.as_ref()?.get()).ok()?)
    }

    /// A revision's data cannot change.
    fn from_watched_after(object: StoredRevision, known: &Self) -> Option<Self> {
        match object.metadata.uid.as_ref() == Some(&known.uid) {
            true => object.with(known.template.clone()),
            false => Self::from_watched(object),
        }
    }

    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey> {
        dependents(self, own)
    }
}

/// The API server escapes those characters in its replies too, so the data cannot show how it was stored. Each
/// revision that Weir wrote escaped says so in an annotation.
fn is_patchable(metadata: &ObjectMeta, data: &str) -> bool {
    let is_marked = metadata.annotations.as_ref().is_some_and(|it| it.contains_key(ESCAPED_ANNOTATION));
    is_marked || ESCAPED_BY_GO.iter().all(|c| !data.contains(*c) && !data.contains(&escape(*c)))
}

fn escape(c: char) -> String {
    format!("\\u{:04x}", u32::from(c))
}

/// The template as Go would write it: the fields in the order of their names, and those characters escaped.
fn as_go_writes(template: &Template) -> serde_json::Result<Box<RawValue>> {
    let text = serde_json::to_string(template)?;
    RawValue::from_string(ESCAPED_BY_GO.iter().fold(text, |text, c| text.replace(*c, &escape(*c))))
}

/// A revision's data cannot change, so each good spec gets a new one.
pub(crate) async fn create(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    good: &LastGood<'_>,
) -> kube::Result<()> {
    let suffix = digest::of_texts([&snapshot.uid, &good.serial.to_string()]);
    let mut metadata = owned_metadata(snapshot, format!("{}-{suffix}", snapshot.key.name));
    metadata.annotations = Some([(ESCAPED_ANNOTATION.to_owned(), "true".to_owned())].into());
    if snapshot.is_orphaning {
        metadata.owner_references = None;
    }
    let data = as_go_writes(good.template).map_err(kube::Error::SerdeError)?;
    let revision = StoredRevision { metadata, data: Some(data), revision: good.serial };
    api_client.api(&snapshot.key.namespace).create(&PostParams::default(), &revision).await.map(drop)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn stored(uid: &str, image: &str, serial: i64) -> StoredRevision {
        let metadata = json!({"name": "app-1", "uid": uid, "labels": {CONSUMER_LABEL: "app"}});
        let object = json!({"metadata": metadata, "data": {"default": {"image": image}}, "revision": serial});
        serde_json::from_str(&object.to_string()).unwrap()
    }

    #[test]
    fn only_the_same_revision_lends_its_template() {
        let known = Revision::from_watched(stored("a", "app:1", 1)).unwrap();
        let again = Revision::from_watched_after(stored("a", "app:1", 2), &known).unwrap();
        let [first, second] = [&known, &again].map(|it| it.template.default.clone().unwrap());
        assert!(std::ptr::eq(first.json(), second.json()));
        assert_eq!(again.serial, 2);

        let restored = Revision::from_watched_after(stored("b", "app:2", 1), &known).unwrap();
        assert_eq!(restored.template.default.unwrap().known_fields()["image"], "app:2");
    }
}
