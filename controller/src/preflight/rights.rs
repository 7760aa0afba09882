//! Which of its rights the controller is denied. A test holds these lists to the shipped roles.

use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::{Api, Client, api::PostParams};

/// An API group, a resource, and its verbs.
type Rule = (&'static str, &'static str, &'static [&'static str]);

const FOR_STREAMS: &[Rule] = &[
    ("weir.dev", "superstreams", &["get", "list", "watch", "patch"]),
    ("weir.dev", "superstreams/status", &["update"]),
    ("", "secrets", &["get"]),
    ("", "services", &["get"]),
    ("rabbitmq.com", "rabbitmqclusters", &["get"]),
    ("events.k8s.io", "events", &["create", "patch"]),
];

const TO_OWN: &[&str] = &["get", "list", "watch", "create", "update", "delete"];

/// The right to read nodes is not among these, as a scale-in does without it.
const FOR_CONSUMERS: &[Rule] = &[
    ("weir.dev", "superstreamconsumers", &["get", "list", "watch"]),
    ("weir.dev", "superstreamconsumers/status", &["update"]),
    ("weir.dev", "superstreamconsumers/scale", &["patch"]),
    ("weir.dev", "superstreamconsumers/finalizers", &["update"]),
    ("weir.dev", "offsetresets", &["get", "list", "watch", "patch"]),
    ("weir.dev", "offsetresets/status", &["update"]),
    ("", "pods", &["get", "list", "watch", "create", "patch", "delete"]),
    ("", "configmaps", &["get"]),
    ("", "persistentvolumeclaims", &["get", "create"]),
    ("apps", "controllerrevisions", &["list", "watch", "create", "delete"]),
    ("", "services", &["list", "watch", "create", "update", "delete"]),
    ("policy", "poddisruptionbudgets", TO_OWN),
    ("autoscaling", "horizontalpodautoscalers", TO_OWN),
    ("coordination.k8s.io", "leases", TO_OWN),
];

/// Each as a verb and a resource, such as `patch pods`. No `namespaces` means all of them.
pub(crate) async fn denied(
    client: &Client,
    serves_consumers: bool,
    namespaces: &[String],
) -> kube::Result<Vec<String>> {
    let rules = FOR_STREAMS.iter().chain(if serves_consumers { FOR_CONSUMERS } else { &[] });
    let rights = rules
        .flat_map(|(group, resource, verbs)| verbs.iter().map(move |verb| Right { group, resource, verb }));
    let rights = Vec::from_iter(rights);
    let answers =
        try_join_all(rights.iter().map(|right| right.is_granted_somewhere(client, namespaces))).await?;
    let denied = rights.iter().zip(answers).filter(|(_, is_granted)| !is_granted);
    Ok(denied.map(|(right, _)| format!("{} {}", right.verb, right.resource)).collect())
}

struct Right {
    group: &'static str,
    resource: &'static str,
    verb: &'static str,
}

impl Right {
    /// A namespace that was deleted took our rights in it along, and must not keep us from serving the others.
    async fn is_granted_somewhere(&self, client: &Client, namespaces: &[String]) -> kube::Result<bool> {
        if namespaces.is_empty() {
            return self.is_granted(client, None).await;
        }
        for namespace in namespaces {
            if self.is_granted(client, Some(namespace)).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn is_granted(&self, client: &Client, namespace: Option<&str>) -> kube::Result<bool> {
        let mut path = self.resource.split('/').map(str::to_owned);
        let attributes = ResourceAttributes {
            namespace: namespace.map(str::to_owned),
            group: Some(self.group.to_owned()),
            resource: path.next(),
            subresource: path.next(),
            verb: Some(self.verb.to_owned()),
            ..ResourceAttributes::default()
        };
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            non_resource_attributes: None,
        };
        let question = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let answer: SelfSubjectAccessReview =
            Api::all(client.clone()).create(&PostParams::default(), &question).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}
