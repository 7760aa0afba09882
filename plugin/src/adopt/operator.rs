//! The topology operator's resources, as far as they concern us. Its SuperStream owns an Exchange, and a Queue and a
//! Binding for each partition. Each of those has a finalizer that deletes its part of the broker.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde_json::{Value, json};
use weir_shared::{
    fault::{some_of, word},
    naming::{SUPER_STREAM_LABEL, partition_name},
};

pub(crate) const GROUP: &str = "rabbitmq.com";
pub(crate) const CHILD_KINDS: [&str; 3] = ["Exchange", "Queue", "Binding"];
const DEFAULT_PARTITIONS: u64 = 3;

pub(crate) fn resource(kind: &str) -> ApiResource {
    let version = if kind == "SuperStream" { "v1alpha1" } else { "v1beta1" };
    ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, version, kind))
}

#[derive(Debug)]
pub(crate) struct Child {
    pub kind: &'static str,
    pub object: DynamicObject,
}

impl Child {
    /// A Queue that is older than its SuperStream has the owner and not the label, so only the owner counts.
    pub(crate) fn belongs_to(&self, super_stream: &str) -> bool {
        self.object.owner_references().iter().any(|owner| {
            let group = owner.api_version.split('/').next();
            group == Some(GROUP) && owner.kind == "SuperStream" && owner.name == super_stream
        })
    }

    /// The operator labels what it creates. So somebody else made this one, perhaps from a manifest of its own.
    pub(crate) fn predates_owner(&self) -> bool {
        !self.object.labels().contains_key(SUPER_STREAM_LABEL)
    }

    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.kind, self.object.name_any())
    }
}

/// The spec of Weir's SuperStream for the same super stream. The operator never read `spec.name`, so that is left out.
pub(crate) fn weir_spec(theirs: &DynamicObject) -> Value {
    let old = &theirs.data["spec"];
    let mut spec = json!({"adopt": true, "rabbitmqClusterReference": old["rabbitmqClusterReference"]});
    if let Some(reference) = spec["rabbitmqClusterReference"].as_object_mut() {
        reference.retain(|_, value| *value != "" && !value.is_null());
    }
    if old["vhost"].as_str().is_some_and(|vhost| !vhost.is_empty()) {
        spec["vhost"] = old["vhost"].clone();
    }
    match old["routingKeys"].as_array().filter(|keys| !keys.is_empty()) {
        Some(keys) => spec["routingKeys"] = json!(keys),
        None => spec["partitions"] = json!(old["partitions"].as_u64().unwrap_or(DEFAULT_PARTITIONS)),
    }
    spec
}

/// The streams on the broker that the children stand for.
pub(crate) fn streams(children: &[Child]) -> BTreeSet<String> {
    let queues = children.iter().filter(|child| child.kind == "Queue");
    queues.filter_map(|queue| Some(queue.object.data["spec"]["name"].as_str()?.to_owned())).collect()
}

/// Fails if somebody is deleting one of them.
pub(crate) fn check_alive(theirs: &DynamicObject, children: &[Child]) -> Result<()> {
    let mut objects = children.iter().map(|child| &child.object).chain([theirs]);
    if let Some(dying) = objects.find(|it| it.metadata.deletion_timestamp.is_some()) {
        bail!(
            "{} is being deleted, and the operator may delete the messages at any moment. To stop that, scale the \
             operator to 0, and keep it there until you have removed that resource's finalizers by hand",
            dying.name_any()
        );
    }
    Ok(())
}

/// Fails unless the children are just those that `spec` calls for.
pub(crate) fn check_complete(name: &str, spec: &Value, children: &[Child]) -> Result<()> {
    let keys = match spec["routingKeys"].as_array() {
        Some(keys) => keys.len() as u64,
        None => spec["partitions"].as_u64().unwrap_or_default(),
    };
    for (kind, expected) in CHILD_KINDS.into_iter().zip([1, keys, keys]) {
        let found = children.iter().filter(|child| child.kind == kind).count();
        ensure!(
            found as u64 == expected,
            "{name} owns {found} {kind} resources, and should own {expected}: wait until the operator shows it as Ready"
        );
    }
    let key =
        |index: u64| spec["routingKeys"][index as usize].as_str().map_or(index.to_string(), str::to_owned);
    let expected = BTreeSet::from_iter((0..keys).map(|index| partition_name(name, &key(index))));
    let strange = some_of(streams(children).difference(&expected).map(|stream| word(stream)));
    ensure!(strange.is_empty(), "Weir adopts only partitions named <name>-<key>, and {name} has {strange}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(kind: &str, fields: Value) -> DynamicObject {
        DynamicObject::new("orders", &resource(kind)).data(fields)
    }

    #[test]
    fn the_spec_keeps_what_the_operator_used_and_nothing_else() {
        let converted = |spec: Value| weir_spec(&object("SuperStream", json!({"spec": spec})));
        let cluster = json!({"name": "rabbit"});
        assert_eq!(
            converted(
                json!({"name": "ignored", "rabbitmqClusterReference": {"name": "rabbit", "namespace": ""}})
            ),
            json!({"adopt": true, "partitions": 3, "rabbitmqClusterReference": cluster})
        );
        assert_eq!(
            converted(
                json!({"vhost": "shop", "partitions": 3, "routingKeys": ["eu"], "rabbitmqClusterReference": cluster})
            ),
            json!({"adopt": true, "vhost": "shop", "routingKeys": ["eu"], "rabbitmqClusterReference": cluster})
        );
    }

    #[test]
    fn only_a_whole_and_living_set_of_children_passes() {
        let complaint = |change: fn(&mut Vec<Child>)| {
            let child = |kind| Child { kind, object: object(kind, json!({"spec": {"name": "orders-eu"}})) };
            let mut children = Vec::from(CHILD_KINDS.map(child));
            change(&mut children);
            let outcome = check_alive(&object("SuperStream", json!({})), &children)
                .and_then(|()| check_complete("orders", &json!({"routingKeys": ["eu"]}), &children));
            outcome.err().map(|error| error.to_string()).unwrap_or_default()
        };
        assert_eq!(complaint(|_| {}), "");
        assert!(complaint(|all| drop(all.pop())).contains("owns 0 Binding resources, and should own 1"));
        assert!(
            complaint(|all| all[1].object.data["spec"]["name"] = json!("orders.eu"))
                .ends_with("has orders.eu")
        );
        let delete = |all: &mut Vec<Child>| {
            all[1].object.metadata.deletion_timestamp = Some(jiff::Timestamp::UNIX_EPOCH.into())
        };
        assert!(complaint(delete).contains("is being deleted"));
    }
}
