//! Asks for every right at the start, so that the command cannot stop half way for lack of one.

use anyhow::{Result, ensure};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::{
    Api,
    api::{ApiResource, PostParams},
};
use weir_shared::stream::SuperStream;

use super::{operator, policy};
use crate::{cluster::Cluster, error::explain};

pub(crate) async fn check(cluster: &Cluster) -> Result<()> {
    let here = Some(&cluster.namespace);
    let mut needs = vec![
        (ApiResource::erase::<SuperStream>(&()), here, &["get", "create"][..]),
        (operator::resource("SuperStream"), here, &["get", "delete"]),
    ];
    needs.extend(operator::CHILD_KINDS.map(|kind| (operator::resource(kind), here, &["list", "patch"][..])));
    needs.extend(policy::KINDS.map(|kind| (policy::resource(kind), None, &["get", "create"][..])));

    let mut lacking = Vec::new();
    for (resource, namespace, verbs) in needs {
        let mut refused = Vec::new();
        for verb in verbs {
            if !is_allowed(cluster, &resource, namespace, verb).await? {
                refused.push(*verb);
            }
        }
        if !refused.is_empty() {
            lacking.push(format!("{} {}.{}", refused.join(", "), resource.plural, resource.group));
        }
    }
    ensure!(
        lacking.is_empty(),
        "nothing was changed, as you may not {}. Ask a cluster administrator to run this command",
        lacking.join("; ")
    );
    Ok(())
}

async fn is_allowed(
    cluster: &Cluster,
    resource: &ApiResource,
    namespace: Option<&String>,
    verb: &str,
) -> Result<bool> {
    let attributes = ResourceAttributes {
        group: Some(resource.group.clone()),
        resource: Some(resource.plural.clone()),
        namespace: namespace.cloned(),
        verb: Some(verb.to_owned()),
        ..ResourceAttributes::default()
    };
    let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
    let question = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
    let answer =
        Api::all(cluster.client()).create(&PostParams::default(), &question).await.map_err(explain)?;
    Ok(answer.status.is_some_and(|status| status.allowed))
}
