//! A partition's volume claims. They have no owner, so that they outlive the consumer, and Weir never deletes one.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{api::PostParams, core::ObjectMeta};
use weir_planner::consumer::{
    input::{Refusal, Snapshot},
    writes::Start,
};
use weir_shared::{
    consumer::ClaimTemplate,
    naming::{CONSUMER_ANNOTATION, CONSUMER_LABEL, PARTITION_ANNOTATION, claim_name},
    object::Stored,
};

use crate::runtime::{api::ApiClient, errors::refusal};

/// Makes those of the pod's claims that are missing, or says why the pod must not start.
pub(crate) async fn ensure(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    start: &Start<'_>,
    dry_run: bool,
) -> kube::Result<Option<Refusal>> {
    let (consumer, api) = (&snapshot.key.name, api_client.api(&snapshot.key.namespace));
    for (template_name, template) in start.template.claims {
        let name = claim_name(template_name, consumer, start.number);
        let marks = [(CONSUMER_ANNOTATION, consumer.as_str()), (PARTITION_ANNOTATION, &start.template.reads)];
        // A full quota would refuse a creation before the name is looked at, so the claim is read first.
        let refused = match api.get_opt(&name).await? {
            Some(Stored { metadata, .. }) => judge(name, &metadata, marks, dry_run),
            None => {
                let params = PostParams { dry_run, ..PostParams::default() };
                let Err(error) = api.create(&params, &build(&name, consumer, template, marks)).await else {
                    if !dry_run {
                        tracing::info!(claim = name, cause = "a pod needs it", "made a volume claim");
                    }
                    continue;
                };
                Some(match refusal(&error).ok_or(error)? {
                    Refusal::Rejected(message) => {
                        Refusal::Rejected(format!("its PersistentVolumeClaim {name}: {message}"))
                    }
                    Refusal::NameTaken | Refusal::ClaimTaken(_) => Refusal::ClaimTaken(name),
                })
            }
        };
        if refused.is_some() {
            return Ok(refused);
        }
    }
    Ok(None)
}

fn judge(name: String, found: &ObjectMeta, marks: [(&str, &str); 2], dry_run: bool) -> Option<Refusal> {
    let has_mark =
        |(key, value)| found.annotations.as_ref().and_then(|it| it.get(key)).is_some_and(|it| it == value);
    if found.deletion_timestamp.is_some() {
        // It stays for as long as the old pod does, so it must not keep that pod from being stopped.
        return (!dry_run)
            .then(|| Refusal::Rejected(format!("its PersistentVolumeClaim {name} is being deleted")));
    }
    (!marks.into_iter().all(has_mark)).then_some(Refusal::ClaimTaken(name))
}

fn build(
    name: &str,
    consumer: &str,
    template: &ClaimTemplate,
    marks: [(&str, &str); 2],
) -> Stored<PersistentVolumeClaim> {
    let ClaimTemplate { mut labels, mut annotations, spec } = template.clone();
    labels.insert(CONSUMER_LABEL.to_owned(), consumer.to_owned());
    annotations.extend(marks.map(|(key, value)| (key.to_owned(), value.to_owned())));
    let metadata = ObjectMeta {
        name: Some(name.to_owned()),
        labels: Some(labels),
        annotations: Some(annotations),
        ..ObjectMeta::default()
    };
    Stored::new(metadata, (*spec).clone())
}
