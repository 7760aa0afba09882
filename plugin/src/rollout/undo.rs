//! `rollout undo`: writes an earlier good spec back into the consumer.

use anyhow::{Context, Result, bail};
use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::{
    Api, ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};
use weir_shared::{
    consumer::{Consumer, SuperStreamConsumer, Template},
    naming::CONSUMER_LABEL,
    object::{Stored, Subject},
};

use crate::{
    cluster::{self, Cluster, FIELD_MANAGER},
    error::explain,
    text::{paragraph, print},
};

/// The fields of the spec that a good spec consists of.
const FIELDS: [&str; 4] = ["consumerPodSpec", "delivery", "podMetadata", "volumeClaimTemplates"];

pub(super) async fn run(cluster: &Cluster, name: &str, consumer: &Stored<SuperStreamConsumer>) -> Result<()> {
    let good = good_specs(cluster, name, consumer).await?;
    let (spec, outcome) = undone(name, consumer.subject(), &good)?;
    // Another edit since the read would make another spec the right one.
    let unedited =
        json!({"op": "test", "path": "/metadata/generation", "value": consumer.metadata.generation});
    let writes = FIELDS.into_iter().filter_map(|field| {
        let path = format!("/spec/{field}");
        match &spec[field] {
            Value::Null => consumer.spec.get(field).map(|_| json!({"op": "remove", "path": path})),
            value => Some(json!({"op": "add", "path": path, "value": value})),
        }
    });
    let patch = Patch::<()>::Json(serde_json::from_value([unedited].into_iter().chain(writes).collect())?);
    let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
    cluster.api::<SuperStreamConsumer>().patch(name, &params, &patch).await.map_err(explain)?;
    Ok(print(&paragraph(&outcome, 0))?)
}

/// From the newest.
async fn good_specs(
    cluster: &Cluster,
    name: &str,
    consumer: &Stored<SuperStreamConsumer>,
) -> Result<Vec<Template>> {
    let api = Api::<ControllerRevision>::namespaced(cluster.client(), &cluster.namespace);
    let mut revisions = cluster::list(&api, &format!("{CONSUMER_LABEL}={name}")).await?;
    let is_its_own = |revision: &ControllerRevision| {
        revision.owner_references().iter().any(|owner| Some(&owner.uid) == consumer.metadata.uid.as_ref())
    };
    revisions.retain(is_its_own);
    revisions.sort_by_key(|revision| std::cmp::Reverse(revision.revision));
    let read = |revision: ControllerRevision| {
        let unreadable = format!("ControllerRevision {} cannot be read", revision.name_any());
        serde_json::from_value(revision.data.0).context(unreadable)
    };
    revisions.into_iter().map(read).collect()
}

/// The spec to write, and what to tell the user.
fn undone(name: &str, consumer: Subject, good: &[Template]) -> Result<(Value, String)> {
    let digest_of =
        |spec: &Value| Consumer::parse(Subject { spec, ..consumer }).ok().map(|it| it.template.digest());
    let current = digest_of(consumer.spec);
    let Some((age, template)) = good.iter().enumerate().find(|(_, it)| Some(it.digest()) != current) else {
        bail!("{name} has no earlier good spec to return to: apply the one that you want");
    };
    // A revision holds overrides only as merged. Those of the spec stay if they give the same pods.
    let mut spec = with_template(consumer.spec, template);
    let mut note = "";
    if digest_of(&spec) != Some(template.digest()) {
        let pods = &mut spec["consumerPodSpec"];
        pods["overrides"] = Value::Null;
        for (key, merged) in &template.overridden {
            pods["perRoutingKey"][key] = json!(template.merged_specs.get(merged));
            note = " Its overrides are written out under perRoutingKey.";
        }
    }
    spec["consumerPodSpec"] = without_nulls(spec["consumerPodSpec"].take());
    let which = if age == 0 { "its last good spec" } else { "the good spec before its last" };
    let outcome = format!(
        "{name} returns to {which}: `kubectl weir rollout status {name}` follows it.{note} Revert its manifest too, or \
         the next apply undoes this."
    );
    Ok((spec, outcome))
}

fn with_template(spec: &Value, template: &Template) -> Value {
    let unless_empty =
        |value: Value| if value == json!({}) || value == json!([]) { Value::Null } else { value };
    let claims = template.claims.iter().map(|(name, claim)| {
        let metadata = json!({
            "name": name,
            "labels": unless_empty(json!(claim.labels)),
            "annotations": unless_empty(json!(claim.annotations)),
        });
        json!({"metadata": without_nulls(metadata), "spec": claim.spec})
    });
    let mut spec = spec.clone();
    spec["consumerPodSpec"] = json!({
        "default": template.default,
        "perRoutingKey": unless_empty(json!(template.per_routing_key)),
        "overrides": spec["consumerPodSpec"]["overrides"],
    });
    spec["podMetadata"] = unless_empty(without_nulls(json!({
        "labels": unless_empty(json!(template.labels)),
        "annotations": unless_empty(json!(template.annotations)),
    })));
    spec["volumeClaimTemplates"] = unless_empty(claims.collect());
    spec["delivery"] = json!(template.delivery);
    spec
}

/// The API server would store the nulls, and no later `apply` would remove them.
fn without_nulls(mut block: Value) -> Value {
    if let Some(fields) = block.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(image: &str, directory: Option<&str>) -> Value {
        let patch = json!({"containers": [{"name": "app", "workingDir": directory}]});
        let overrides = directory.map(|_| json!([{"routingKeys": ["eu"], "patch": patch}]));
        let pods =
            json!({"default": {"containers": [{"name": "app", "image": image}]}, "overrides": overrides});
        json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": pods})
    }

    fn subject(spec: &Value) -> Subject<'_> {
        Subject::new("ns", Some("app"), spec)
    }

    fn template(spec: &Value) -> Template {
        Consumer::parse(subject(spec)).unwrap().template
    }

    #[test]
    fn it_returns_to_the_last_good_spec_or_else_to_the_one_before() {
        let mut first = spec("app:1", None);
        first["podMetadata"] = json!({"labels": {"tier": "a"}});
        let disk = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        first["volumeClaimTemplates"] = json!([{"metadata": {"name": "disk"}, "spec": disk}]);
        let delivery = |port| json!({"port": port, "connectionSecret": {"name": "login"}});
        let (second, mut third) = (spec("app:2", None), spec("app:3", None));
        (first["delivery"], third["delivery"]) = (delivery(1), delivery(3));
        let good = [template(&second), template(&first)];
        for (current, expected, told) in [(&third, 0, "its last good"), (&second, 1, "before its last")] {
            let (spec, outcome) = undone("app", subject(current), &good).unwrap();
            assert_eq!(template(&spec), good[expected]);
            assert!(outcome.contains(told), "{outcome}");
            let written = FIELDS.map(|field| &spec[field]).into_iter().filter(|value| !value.is_null());
            assert!(!Value::from_iter(written.cloned()).to_string().contains("null"), "{spec}");
        }
        let refusal = undone("app", subject(&second), &good[..1]).unwrap_err();
        assert!(refusal.to_string().contains("no earlier good spec"));
    }

    #[test]
    fn overrides_stay_unless_they_have_changed() {
        let good = [template(&spec("app:1", Some("/a")))];
        let (kept, _) = undone("app", subject(&spec("app:2", Some("/a"))), &good).unwrap();
        assert_eq!(template(&kept), good[0]);

        let (written_out, outcome) = undone("app", subject(&spec("app:2", Some("/b"))), &good).unwrap();
        let pods = &written_out["consumerPodSpec"];
        assert_eq!(
            pods["perRoutingKey"]["eu"]["containers"][0],
            json!({"name": "app", "image": "app:1", "workingDir": "/a"})
        );
        assert!(pods["overrides"].is_null() && outcome.contains("perRoutingKey"));
    }
}
