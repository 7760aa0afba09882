//! What the pods run, and the hashes that tell one version of it from another.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::to_raw_value};

use super::spec::DeliverySpec;
use crate::{digest, pod_spec::PodSpec, stream::Topology};

/// All of the user's input that shapes the pods. A ControllerRevision stores it in this form.
///
/// Here and in [`ClaimTemplate`], the fields are in the order of their names, as the API server writes them. Those
/// that version 1 lacked are left out while empty, so that a template without them keeps its hash.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Template {
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub claims: BTreeMap<String, ClaimTemplate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<PodSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<DeliverySpec>,
    pub labels: BTreeMap<String, String>,
    /// By their digests, so that keys which share one do not store it a thousand times.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub merged_specs: BTreeMap<String, PodSpec>,
    /// For each key that has an override, its entry in `merged_specs`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub overridden: BTreeMap<String, String>,
    pub per_routing_key: BTreeMap<String, PodSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct ClaimTemplate {
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
    pub spec: Arc<Value>,
}

impl Template {
    pub fn dead_letter_stream(&self) -> Option<&str> {
        self.delivery.as_ref()?.dead_letter_stream()
    }

    /// Whether the pod specs are the same, whatever the pods' metadata and claims.
    pub fn has_pod_specs_of(&self, other: &Self) -> bool {
        (&self.default, &self.per_routing_key, &self.overridden)
            == (&other.default, &other.per_routing_key, &other.overridden)
    }

    /// A hash of the whole template.
    pub fn digest(&self) -> String {
        // Writing JSON fails only for a map whose keys are not text.
        to_raw_value(self).map(|text| digest::of_json_text(&text)).unwrap_or_default()
    }
}

/// The hashes of a template and of its parts. They take long to find, and hold for as long as it does.
#[derive(Debug, PartialEq)]
pub struct Digests {
    /// As [`Template::digest`] gives it.
    pub whole: String,
    metadata: String,
}

impl Digests {
    pub fn of(template: &Template) -> Self {
        // A pod has only the names of its claims, so an edit of one's size restarts none.
        let claims = template.claims.keys().map(|name| json!(name));
        let metadata = [json!(template.labels), json!(template.annotations)].into_iter().chain(claims);
        let metadata = metadata.chain(template.delivery.iter().map(|delivery| json!(delivery)));
        Self { whole: template.digest(), metadata: digest::of_json(&metadata.collect()) }
    }
}

/// What one pod should be.
#[derive(Clone, Debug, PartialEq)]
pub struct PodTemplate<'a> {
    pub spec: &'a PodSpec,
    pub labels: &'a BTreeMap<String, String>,
    pub annotations: &'a BTreeMap<String, String>,
    pub claims: &'a BTreeMap<String, ClaimTemplate>,
    pub delivery: Option<&'a DeliverySpec>,
    /// The key of the pod's partition; absent for a Balanced pod.
    pub routing_key: Option<&'a str>,
    /// The pod's partition; for a Balanced pod, a hash of the partition list.
    pub reads: String,
    /// A digest of what `restartOn` lists. Empty without any.
    pub contents: String,
    /// A hash of the user's input for this pod, of what it reads and of those contents, and of nothing that Weir adds.
    pub revision: String,
    /// The first input of that hash.
    spec_digest: String,
    /// The next three, which all the pods share.
    stem: Arc<[String; 3]>,
}

impl PodTemplate<'_> {
    /// The revision of a pod with this spec that was made for other partitions, or other contents.
    pub fn revision_for(&self, reads: &str, contents: &str) -> String {
        let rest = [reads].into_iter().chain(Some(contents).filter(|it| !it.is_empty()));
        let first = [&self.spec_digest].into_iter().chain(self.stem.iter());
        digest::of_texts(first.map(String::as_str).chain(rest))
    }
}

/// Finds the [`PodTemplate`] of each pod, hashing what the pods share only once.
pub struct Revisions<'a> {
    template: &'a Template,
    topology: &'a Topology,
    contents: String,
    stem: Arc<[String; 3]>,
}

impl<'a> Revisions<'a> {
    pub fn new(template: &'a Template, topology: &'a Topology) -> Self {
        Self::from_digests(template, &Digests::of(template), topology)
    }

    /// `digests` must be those of `template`.
    pub fn from_digests(template: &'a Template, digests: &Digests, topology: &'a Topology) -> Self {
        let stem = Arc::new([&digests.metadata, &topology.vhost, &topology.name].map(String::clone));
        Self { template, topology, contents: String::new(), stem }
    }

    pub fn with_contents(self, contents: &str) -> Self {
        Self { contents: contents.to_owned(), ..self }
    }

    /// The pod of the partition at `index`, if there is such a partition and it has a pod spec.
    pub fn for_partition(&self, index: usize) -> Option<PodTemplate<'a>> {
        let key = self.topology.routing_keys.get(index)?;
        let reads = self.topology.partition(index)?;
        let Template { overridden, merged_specs, per_routing_key, .. } = self.template;
        match (overridden.get(key), per_routing_key.get(key)) {
            (Some(digest), _) => Some(self.pod(merged_specs.get(digest)?, digest, Some(key), reads)),
            (None, Some(spec)) => Some(self.pod(spec, spec.digest(), Some(key), reads)),
            (None, None) => self.default_pod(Some(key), reads),
        }
    }

    /// The pod of a Balanced consumer, if there is a pod spec.
    pub fn for_balanced(&self) -> Option<PodTemplate<'a>> {
        self.default_pod(None, digest::of_texts(self.topology.partitions()))
    }

    fn default_pod(&self, routing_key: Option<&'a str>, reads: String) -> Option<PodTemplate<'a>> {
        let spec = self.template.default.as_ref()?;
        Some(self.pod(spec, spec.digest(), routing_key, reads))
    }

    fn pod(
        &self,
        spec: &'a PodSpec,
        digest: &str,
        routing_key: Option<&'a str>,
        reads: String,
    ) -> PodTemplate<'a> {
        let Template { labels, annotations, claims, delivery, .. } = self.template;
        let pod = PodTemplate {
            spec,
            labels,
            annotations,
            claims,
            delivery: delivery.as_ref(),
            routing_key,
            reads,
            contents: self.contents.clone(),
            revision: String::new(),
            spec_digest: digest.to_owned(),
            stem: self.stem.clone(),
        };
        PodTemplate { revision: pod.revision_for(&pod.reads, &pod.contents), ..pod }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn topology(keys: &[&str]) -> Topology {
        let routing_keys = keys.iter().map(ToString::to_string).collect();
        Topology { name: "orders".into(), vhost: "/".into(), routing_keys, naming: Default::default() }
    }

    fn pod_spec(fields: Value) -> PodSpec {
        serde_json::from_value(fields).unwrap()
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

    /// Otherwise the API server would refuse every patch of a ControllerRevision.
    #[test]
    fn the_fields_are_written_in_the_order_of_their_names() {
        let mut template = stored();
        template.claims.insert("disk".into(), ClaimTemplate::default());
        template.overridden.insert("eu".into(), "1".into());
        template.merged_specs.insert("1".into(), pod_spec(json!({"b": 1, "a": 2})));
        let delivery = json!({
            "concurrency": 2, "connectionSecret": {"name": "login"}, "key": {"header": "a", "json": "/a", "property": "to"},
            "metricsPort": 1, "ordering": "Key", "path": "/", "port": 2, "resources": {}, "timeoutSeconds": 3,
        });
        template.delivery = serde_json::from_value(delivery).unwrap();
        assert_eq!(serde_json::to_string(&template).unwrap(), json!(template).to_string());
    }

    #[test]
    fn growth_and_another_keys_spec_leave_a_revision_alone() {
        let mut edited = stored();
        edited.per_routing_key.insert("us".into(), pod_spec(json!({"containers": []})));
        assert_eq!(revision(&edited, &["eu", "us", "apac"], 0), revision(&stored(), &["eu", "us"], 0));
        assert_ne!(revision(&edited, &["eu", "us"], 1), revision(&stored(), &["eu", "us"], 1));
    }

    #[test]
    fn contents_and_the_names_of_claims_count_but_not_their_sizes() {
        let with_claim = |size: &str| {
            let claim = ClaimTemplate { spec: json!({"size": size}).into(), ..ClaimTemplate::default() };
            revision(&Template { claims: [("state".to_owned(), claim)].into(), ..stored() }, &["eu"], 0)
        };
        assert_eq!(with_claim("1Gi"), with_claim("2Gi"));
        assert_eq!(with_claim("1Gi"), "0b023919ea60f0f1");

        let (template, topology) = (stored(), topology(&["eu"]));
        let rotated = Revisions::new(&template, &topology).with_contents("abc").for_partition(0).unwrap();
        assert_eq!(rotated.revision, "9e1727735c4865a9");
        assert_eq!(rotated.revision_for(&rotated.reads, ""), revision(&template, &["eu"], 0));
    }

    #[test]
    fn delivery_counts_as_it_is_written() {
        let with = |delivery: Value| {
            revision(
                &Template { delivery: serde_json::from_value(delivery).unwrap(), ..stored() },
                &["eu"],
                0,
            )
        };
        assert_eq!(with(Value::Null), "c8e218fd19a5549b");
        assert_eq!(with(json!({"port": 8080, "path": null})), "329e02129f2a5189");
        assert_ne!(with(json!({"port": 8080})), with(json!({"port": 8081})));
    }

    #[test]
    fn a_null_field_equals_an_absent_one() {
        let with = |spec: Value| Template { default: Some(pod_spec(spec)), ..Template::default() };
        let (plain, nulled) = (with(json!({"a": 1})), with(json!({"b": null, "a": 1})));
        assert_eq!(revision(&plain, &["eu"], 0), revision(&nulled, &["eu"], 0));
    }
}
