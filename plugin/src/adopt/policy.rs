//! The admission policy that keeps the operator's hands off one super stream, while it goes on with all others.
//!
//! Without it, the operator puts back each finalizer that is removed, and makes again each child that is deleted.

use kube::api::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

use super::operator::GROUP;

const API_GROUP: &str = "admissionregistration.k8s.io";
pub(crate) const KINDS: [&str; 2] = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];

pub(crate) fn resource(kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(API_GROUP, "v1", kind))
}

/// A namespace has no dot, so no two super streams get the same name.
pub(crate) fn name(namespace: &str, super_stream: &str) -> String {
    format!("weir-adopt.{namespace}.{super_stream}")
}

/// The policy and its binding. Both names are Kubernetes names, so neither needs escaping in CEL.
pub(crate) fn objects(namespace: &str, super_stream: &str) -> [Value; 2] {
    let is_owned = format!(
        "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(owner, \
         owner.apiVersion.startsWith('{GROUP}/') && owner.kind == 'SuperStream' && owner.name == '{super_stream}')"
    );
    // A Queue with a manifest of its own comes back from Git without an owner.
    let has_a_childs_name = format!(
        "object.metadata.name.matches('^{}-(exchange|partition-[0-9]+|binding-[0-9]+)$')",
        super_stream.replace('.', "[.]")
    );
    let policy = json!({
        "failurePolicy": "Fail",
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "resourceRules": [{
                "apiGroups": [GROUP],
                "apiVersions": ["*"],
                "resources": ["exchanges", "queues", "bindings"],
                "operations": ["CREATE", "UPDATE"],
            }],
        },
        "matchConditions": [{"name": "is-a-child", "expression": format!("({is_owned}) || {has_a_childs_name}")}],
        "validations": [{
            "expression": "request.operation == 'UPDATE' && (!has(object.metadata.finalizers) || size(object.metadata.finalizers) == 0)",
            "message": format!("Weir has adopted the super stream {super_stream}, and deleting this resource would delete a part of it"),
        }],
    });
    let name = name(namespace, super_stream);
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    let object = |kind, spec| json!({"apiVersion": format!("{API_GROUP}/v1"), "kind": kind, "metadata": {"name": name}, "spec": spec});
    [object(KINDS[0], policy), object(KINDS[1], binding)]
}
