//! What the pods run, and the hashes that tell one version of it from another.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{digest, stream::Topology};

/// All of the user's input that shapes the pods. A ControllerRevision stores it in this form.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Template {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Arc<Value>>,
    pub per_routing_key: BTreeMap<String, Arc<Value>>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl Template {
    /// A hash of the whole template.
    pub fn digest(&self) -> String {
        digest::of_json(&json!(self))
    }
}

/// What one pod should be.
#[derive(Clone, Debug, PartialEq)]
pub struct PodTemplate<'a> {
    pub spec: &'a Value,
    pub labels: &'a BTreeMap<String, String>,
    pub annotations: &'a BTreeMap<String, String>,
    /// The key of the pod's partition; absent for a Balanced pod.
    pub routing_key: Option<&'a str>,
    /// The pod's partition; for a Balanced pod, a hash of the partition list.
    pub reads: String,
    /// A hash of the user's input for this pod and of what it reads, and of nothing that Weir adds.
    pub revision: String,
}

/// Finds the [`PodTemplate`] of each pod, hashing what the pods share only once.
pub struct Revisions<'a> {
    template: &'a Template,
    topology: &'a Topology,
    metadata_digest: String,
    default_digest: Option<String>,
}

impl<'a> Revisions<'a> {
    pub fn new(template: &'a Template, topology: &'a Topology) -> Self {
        let metadata_digest = digest::of_json(&json!([template.labels, template.annotations]));
        Self {
            template,
            topology,
            metadata_digest,
            default_digest: template.default.as_deref().map(digest::of_json),
        }
    }

    /// The pod of the partition at `index`, if there is such a partition and it has a pod spec.
    pub fn for_partition(&self, index: usize) -> Option<PodTemplate<'a>> {
        let key = self.topology.routing_keys.get(index)?;
        let reads = self.topology.partition(index)?;
        match self.template.per_routing_key.get(key) {
            Some(spec) => Some(self.pod(spec, &digest::of_json(spec), Some(key), reads)),
            None => self.default_pod(Some(key), reads),
        }
    }

    /// The pod of a Balanced consumer, if there is a pod spec.
    pub fn for_balanced(&self) -> Option<PodTemplate<'a>> {
        self.default_pod(None, digest::of_texts(self.topology.partitions()))
    }

    fn default_pod(&self, routing_key: Option<&'a str>, reads: String) -> Option<PodTemplate<'a>> {
        Some(self.pod(self.template.default.as_deref()?, self.default_digest.as_deref()?, routing_key, reads))
    }

    fn pod(
        &self,
        spec: &'a Value,
        digest: &str,
        routing_key: Option<&'a str>,
        reads: String,
    ) -> PodTemplate<'a> {
        let Topology { name, vhost, .. } = self.topology;
        let revision = digest::of_texts([digest, &self.metadata_digest, vhost, name, &reads]);
        let Template { labels, annotations, .. } = self.template;
        PodTemplate { spec, labels, annotations, routing_key, reads, revision }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn topology(keys: &[&str]) -> Topology {
        let routing_keys = keys.iter().map(ToString::to_string).collect();
        Topology { name: "orders".into(), vhost: "/".into(), routing_keys, naming: Default::default() }
    }

    /// As a ControllerRevision holds it.
    fn stored() -> Template {
        let json = r#"{
            "default": {"containers": [{"name": "app", "image": "app:1", "resources": {"limits": {"cpu": 0.5}}}]},
            "perRoutingKey": {"us": {"containers": [{"name": "app", "image": "us:1"}], "hostUsers": false}},
            "labels": {"team": "pay"},
            "annotations": {"note": "é"}
        }"#;
        serde_json::from_str(json).unwrap()
    }

    fn revision(template: &Template, keys: &[&str], index: usize) -> String {
        Revisions::new(template, &topology(keys)).for_partition(index).unwrap().revision
    }

    /// If this fails, upgrading Weir would restart every pod. Fix the code, never these values.
    #[test]
    fn the_hashes_are_pinned() {
        let (template, topology) = (stored(), topology(&["eu", "us"]));
        let revisions = Revisions::new(&template, &topology);
        let pods = [revisions.for_partition(0), revisions.for_partition(1), revisions.for_balanced()];
        assert_eq!(
            pods.map(|pod| pod.unwrap().revision),
            ["c8e218fd19a5549b", "e1ab7ec0c6c05e04", "a1aeba37aa879f86"]
        );
        assert_eq!(template.digest(), "a28b5b93ce9dfee9");
    }

    #[test]
    fn growth_and_another_keys_spec_leave_a_revision_alone() {
        let mut edited = stored();
        edited.per_routing_key.insert("us".into(), json!({"containers": []}).into());
        assert_eq!(revision(&edited, &["eu", "us", "apac"], 0), revision(&stored(), &["eu", "us"], 0));
        assert_ne!(revision(&edited, &["eu", "us"], 1), revision(&stored(), &["eu", "us"], 1));
    }

    #[test]
    fn a_null_field_equals_an_absent_one() {
        let with = |spec: Value| Template { default: Some(spec.into()), ..Template::default() };
        let (plain, nulled) = (with(json!({"a": 1})), with(json!({"b": null, "a": 1})));
        assert_eq!(revision(&plain, &["eu"], 0), revision(&nulled, &["eu"], 0));
    }
}
