//! `adopt`: takes a super stream over from RabbitMQ's topology operator, which goes on running.
//!
//! ```text
//! Weir adopts it ─► a policy shuts the operator out ─► its finalizers go ─► its SuperStream is deleted
//! ```
//!
//! Only the last step deletes anything, and by then no deletion can reach the broker. The command keeps no record
//! of its own: a second run finds its place by looking at the cluster. The manifest alone goes to standard output.

mod operator;
mod policy;
mod rights;
mod steps;

use anyhow::{Context, Result, ensure};
use kube::api::DynamicObject;
use operator::Child;
use serde_json::json;
use steps::Takeover;
use weir_shared::{
    crd::API_VERSION,
    fault::{counted, some_of, word},
};

use crate::{
    cli::AdoptOptions,
    cluster::Cluster,
    consent,
    text::{self, paragraph},
};

pub(crate) async fn run(cluster: &Cluster, options: &AdoptOptions) -> Result<()> {
    consent::check_obtainable(options.yes || options.dry_run, "--dry-run")?;
    rights::check(cluster).await?;
    let takeover = Takeover { cluster, name: &options.stream, timeout: options.timeout };
    if let Some(theirs) = takeover.theirs().await? {
        let children = takeover.children().await?;
        prepare(&takeover, &theirs, &children).await.context("nothing was changed")?;
        if options.dry_run {
            return Ok(());
        }
        consent::ask(options.yes)?;
        cut_off(&takeover, &theirs, &children).await.context("stopped before deleting anything")?;
        takeover.delete(&theirs).await?;
    } else {
        ensure!(
            takeover.has_policy().await?,
            "namespace {} has no SuperStream {} of the topology operator's: `kubectl get superstreams.rabbitmq.com` lists them",
            cluster.namespace,
            takeover.name
        );
    }
    takeover.await_children_gone().await?;
    say("4. The operator's SuperStream and its resources are gone.")?;
    if takeover.await_ready().await?.recreations.is_some() {
        say(
            "Warning: Weir has had to make partitions again, and their messages are lost. See the SuperStream's events.",
        )?;
    }
    finish(&takeover).await
}

/// Checks all that can be checked beforehand, and shows the plan.
async fn prepare(takeover: &Takeover<'_>, theirs: &DynamicObject, children: &[Child]) -> Result<()> {
    let (name, spec) = (takeover.name, operator::weir_spec(theirs));
    operator::check_alive(theirs, children)?;
    // Under the policy, a SuperStream that Git has brought back gets no children.
    if !takeover.has_policy().await? {
        operator::check_complete(name, &spec, children)?;
    }
    let mut remarks = Vec::new();
    let first = match takeover.ours().await? {
        Some(ours) => {
            let vhost = |spec: &serde_json::Value| spec["vhost"].as_str().unwrap_or("/").to_owned();
            let is_same =
                ours.spec["name"].as_str().unwrap_or(name) == name && vhost(&ours.spec) == vhost(&spec);
            ensure!(
                is_same && ours.spec["adopt"] == true,
                "Weir has a SuperStream {name} already, which does not adopt {name} in the vhost {}: look at `kubectl \
                 get sst {name} -o yaml`, and set adopt: true or delete it",
                word(&vhost(&spec))
            );
            if ours.spec["rabbitmqClusterReference"] != spec["rabbitmqClusterReference"] {
                remarks.push("Weir's SuperStream has another rabbitmqClusterReference than the operator's. Be sure that both lead to the same broker.".to_owned());
            }
            "Wait until Weir's SuperStream, which exists already, has"
        }
        None => {
            takeover.create_ours(&spec, true).await?;
            "Create Weir's SuperStream, and wait until it has"
        }
    };
    let streams = operator::streams(children);
    let adopted =
        if streams.is_empty() { name.to_owned() } else { some_of(streams.iter().map(|stream| word(stream))) };
    let hand_made = Vec::from_iter(children.iter().filter(|child| child.predates_owner()).map(Child::title));
    if !hand_made.is_empty() {
        remarks.push(format!(
            "The operator did not create these, so look for their manifests in Git: {}.",
            hand_made.join(", ")
        ));
    }
    let plan = [
        format!("{first} adopted {adopted}."),
        format!(
            "Add the admission policy {}, which keeps the operator away from {name}.",
            takeover.policy_name()
        ),
        format!(
            "Remove the finalizers of the {} that the operator's SuperStream owns.",
            counted(children.len(), "resource")
        ),
        "Delete the operator's SuperStream, and those resources with it. The broker keeps every message."
            .to_owned(),
    ];
    say(&format!("To take {name} over from the topology operator, this command will:"))?;
    for (number, step) in (1..).zip(plan) {
        text::eprint(&paragraph(&format!("{number}. {step}"), 2))?;
    }
    remarks.iter().try_for_each(|remark| say(remark))
}

async fn cut_off(takeover: &Takeover<'_>, theirs: &DynamicObject, children: &[Child]) -> Result<()> {
    if takeover.ours().await?.is_none() {
        takeover.create_ours(&operator::weir_spec(theirs), false).await?;
    }
    takeover.await_adoption(children).await?;
    say("1. Weir has adopted it.")?;
    takeover.add_policy(children).await?;
    say("2. The policy is in force.")?;
    takeover.remove_finalizers().await?;
    say("3. No finalizer is left.")
}

async fn finish(takeover: &Takeover<'_>) -> Result<()> {
    let (name, cluster) = (takeover.name, takeover.cluster);
    let spec = takeover.ours().await?.context("Weir's SuperStream has been deleted")?.spec;
    let metadata = json!({"name": name, "namespace": cluster.namespace});
    let manifest =
        json!({"apiVersion": API_VERSION, "kind": "SuperStream", "metadata": metadata, "spec": spec});
    text::eprint("\n")?;
    say("In Git, replace the operator's SuperStream with this:")?;
    text::print(&serde_saphyr::to_string(&manifest)?)?;
    text::eprint("\n")?;
    say("Also remove any manifest of one of its Queues, its Exchange or its Bindings.")?;
    say(
        "Last, once nothing applies the old manifests any more, remove the policy. If Git has brought the old \
         SuperStream back, that must go first:",
    )?;
    let delete = |words: &[&str]| {
        let words = ["kubectl", "delete"].iter().chain(words).map(|word| word.to_string());
        text::command(&Vec::from_iter(words.chain(cluster.flags.clone())), 2)
    };
    let theirs = delete(&["superstreams.rabbitmq.com", name, "--ignore-not-found", "-n", &cluster.namespace]);
    let policy = delete(&[&policy::KINDS.join(",").to_lowercase(), &takeover.policy_name()]);
    Ok(text::eprint(&format!("{} &&\n{policy}", theirs.trim_end()))?)
}

fn say(sentence: &str) -> Result<()> {
    Ok(text::eprint(&paragraph(sentence, 0))?)
}
