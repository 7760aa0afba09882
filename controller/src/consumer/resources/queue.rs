//! An update group's queue, kept in a Lease.

use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    ResourceExt,
    api::{PostParams, Preconditions},
    core::ObjectMeta,
};
use serde_json::json;
use weir_planner::consumer::input::{Member, Queue};
use weir_shared::{
    digest,
    naming::is_dns_subdomain,
    object::{ObjectKey, Stored},
};

use super::ownership::{dependents, reference_to};
use crate::runtime::{api::ApiClient, cache::Cached};

/// The label holds the group's hash, and the annotation of the same key its name, which can be any text.
const GROUP: &str = "weir.dev/update-group";
/// `name/uid` of each member in order, separated by commas.
const MEMBERS: &str = "weir.dev/queue";

pub(crate) fn lease_name(group: &str) -> String {
    format!("weir-group-{}", digest::of_texts([group]))
}

impl Cached for Queue {
    type Watched = Stored<Lease>;
    const LABEL: Option<&'static str> = Some(GROUP);

    fn from_watched(lease: Stored<Lease>) -> Option<Self> {
        let member = |entry: &str| {
            let (name, uid) = entry.split_once('/').filter(|(name, _)| is_dns_subdomain(name))?;
            Some(Member { name: name.to_owned(), uid: uid.to_owned() })
        };
        let annotations = lease.annotations();
        Some(Self {
            group: annotations.get(GROUP)?.clone(),
            members: annotations
                .get(MEMBERS)
                .into_iter()
                .flat_map(|list| list.split(','))
                .filter_map(member)
                .collect(),
            version: lease.resource_version(),
        })
    }

    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey> {
        dependents(self, own)
    }
}

pub(crate) async fn write(api_client: &ApiClient, namespace: &str, queue: &Queue) -> kube::Result<()> {
    let name = lease_name(&queue.group);
    let Some(holder) = queue.members.first() else {
        let only = Preconditions { resource_version: queue.version.clone(), uid: None };
        return api_client.delete::<Stored<Lease>>(namespace, &name, only).await;
    };
    let members: Vec<String> =
        queue.members.iter().map(|Member { name, uid }| format!("{name}/{uid}")).collect();
    let metadata = ObjectMeta {
        name: Some(name.clone()),
        resource_version: queue.version.clone(),
        labels: Some([(GROUP.to_owned(), digest::of_texts([&queue.group]))].into()),
        annotations: Some(
            [(GROUP.to_owned(), queue.group.clone()), (MEMBERS.to_owned(), members.join(","))].into(),
        ),
        // If all its members are deleted, the garbage collector takes it.
        owner_references: Some(
            queue.members.iter().map(|member| reference_to(&member.name, &member.uid)).collect(),
        ),
        ..ObjectMeta::default()
    };
    let lease = Stored::<Lease>::new(metadata, json!({"holderIdentity": holder.name}));
    let (api, params) = (api_client.api(namespace), PostParams::default());
    match queue.version {
        Some(_) => api.replace(&name, &params, &lease).await.map(drop),
        None => api.create(&params, &lease).await.map(drop),
    }
}
