//! Installing, upgrading and removing Weir for real.

use std::time::Duration;

use weir_lab::{consumed::Consumed, environment::install};
use weir_shared::crd::VERSION;

use super::common::{remove_everything, render, run};
use crate::{streams::common::assert_messages_kept, support::prelude::*};

cases! {
    Reinstalling: [
        #[slow] #[real] the_chart_installs_upgrades_and_leaves_without_touching_a_consumer,
        #[slow] #[real] streams_only_has_no_consumers_and_no_right_on_pods,
        #[slow] #[real] under_outdated_definitions_it_names_what_they_lack_and_does_not_start,
    ],
}

/// The lab has one real node, and its kubelet has port 10250.
const ON_THE_HOST: &str =
    "webhook.hostNetwork=true,webhook.replicas=1,webhook.port=10260,webhook.metricsPort=10261";
const CONTROLLER: &str = "--as=system:serviceaccount:weir-system:weir-controller";

/// What a controller says as it exits, once that holds `words`. The API server publishes a changed CRD a moment late.
async fn refuses_to_start(t: &Scene, words: &str) -> Result<String> {
    eventually(words, async || {
        let mut controller = command(&t.lab.binaries.controller, ["--resync=5s"]);
        // One that does start would run for ever.
        let output = tokio::time::timeout(Duration::from_secs(20), controller.attempt("")).await??;
        ensure!(output.code == Some(1) && output.stderr.contains(words), "{output:?}");
        Ok(output.stderr)
    })
    .await
}

async fn the_chart_installs_upgrades_and_leaves_without_touching_a_consumer(t: &Scene) -> Result<()> {
    remove_everything(t).await?;
    let missing = format!(
        "error: the cluster has no superstreams.weir.dev: apply the manifests or the chart of this version, {VERSION}\n"
    );
    assert_eq!(refuses_to_start(t, &missing).await?, missing);

    // The release before this one: its CRD has another short name.
    let older = tempfile::tempdir()?;
    run(&format!("cp -R manifests/chart/. {}", older.path().display())).await?;
    let definition = older.path().join("definitions/superstreams.weir.dev.yaml");
    std::fs::write(&definition, std::fs::read_to_string(&definition)?.replace("- sst", "- older"))?;
    let short_names = async || {
        anyhow::Ok(
            t.api.cluster().get(DEFINITION, "superstreams.weir.dev").await?["spec"]["names"]["shortNames"]
                .take(),
        )
    };
    let values = format!(
        "--namespace weir-system --set certManager.enabled=false,watchNamespaces={{{},deleted}}",
        t.namespace()
    );
    t.api.create_namespace("deleted").await?;
    run(&format!("helm install weir {} {values}", older.path().display())).await?;
    run("certs/issue.sh").await?;
    install::ready(&t.lab, &t.api).await?;
    assert_eq!(short_names().await?, json!(["older"]));
    assert!(
        run(&format!("kubectl auth can-i get secrets --namespace kube-system {CONTROLLER}")).await.is_err()
    );

    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    t.orders(json!({"deletionPolicy": "delete"})).await?;
    let pods = t.running("app", t.example(&[])).await?;
    let uids = |pods: &Pods| Vec::from_iter(pods.values().map(|pod| (uid(pod).to_owned(), is_ready(pod))));

    run("kubectl label namespace weir-system pod-security.kubernetes.io/enforce-").await?;
    run(&format!("helm upgrade weir manifests/chart {values} --set controller.args={{--consumer-resync=1h}},webhook.args={{--log-format=json}} --set {ON_THE_HOST}")).await?;
    install::ready(&t.lab, &t.api).await?;
    crate::support::controller::fetch(&format!("http://{}:10261/readyz", t.lab.host())).await?;
    assert_eq!(short_names().await?, json!(["sst"]));
    // The new controller serves this namespace though it has lost its rights in the other.
    run("kubectl delete rolebindings --all --namespace deleted").await?;
    install::set_controller_running(&t.lab, &t.api, false).await?;
    install::set_controller_running(&t.lab, &t.api, true).await?;
    t.edit(CONSUMER, "app", json!({"suspend": false})).await?;
    assert_eq!(uids(&t.settled("app").await?), uids(&pods));

    run("helm uninstall weir --namespace weir-system --wait").await?;
    let system = t.api.within(install::NAMESPACE);
    eventually("Weir to go", async || {
        system.list(POD, "").await?.is_empty().then_some(()).context("its pods remain")
    })
    .await?;
    messages::publish(&t.broker, "orders", 0..300).await?;
    consumed.all_of(300).await?;
    assert_messages_kept(&t.broker, "orders", 300).await?;
    assert!(t.api.exists(STREAM, "orders").await? && t.api.exists(CONSUMER, "app").await?);
    assert_eq!(uids(&t.pods("app").await?), uids(&pods));

    // The last step of docs/install.md: with the definitions gone too, orphaned pods still run.
    run(&format!("kubectl delete ssc --all --cascade=orphan --namespace {}", t.namespace())).await?;
    remove_everything(t).await?;
    assert_eq!(uids(&t.pods("app").await?), uids(&pods));
    assert_messages_kept(&t.broker, "orders", 300).await
}

async fn streams_only_has_no_consumers_and_no_right_on_pods(t: &Scene) -> Result<()> {
    remove_everything(t).await?;
    run("kubectl apply --kustomize tests/lab/streams-only").await?;
    run("certs/issue.sh").await?;
    install::ready(&t.lab, &t.api).await?;
    t.orders(json!({})).await?;
    for kind in [CONSUMER, RESET] {
        assert!(!t.api.cluster().exists(DEFINITION, &format!("{}.weir.dev", kind.2)).await?);
    }
    let rights = run(&format!("kubectl auth can-i --list --namespace default {CONTROLLER}")).await?;
    assert!(
        rights.contains("superstreams") && !rights.contains("pods") && !rights.contains("nodes"),
        "{rights}"
    );
    refuses_to_start(t, "or run with --controllers streams").await.map(drop)
}

/// As after an upgrade that replaced the images before the definitions.
async fn under_outdated_definitions_it_names_what_they_lack_and_does_not_start(t: &Scene) -> Result<()> {
    remove_everything(t).await?;
    let mut objects = render("kustomize build manifests/without-cert-manager").await?;
    objects.retain(|object| name(object) != "offsetresets.weir.dev");
    let consumers = objects.iter_mut().find(|it| name(it) == "superstreamconsumers.weir.dev").unwrap();
    let status =
        consumers.pointer_mut("/spec/versions/0/schema/openAPIV3Schema/properties/status/properties");
    status.unwrap().as_object_mut().unwrap().remove("offsetReset").unwrap();
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    kubectl(["apply", "--filename=-"]).feed(objects).await?;
    run("certs/issue.sh").await?;
    refuses_to_start(t, "the cluster has no offsetresets.weir.dev").await?;
    run("kubectl apply --filename manifests/crds/offsetresets.weir.dev.yaml").await?;
    refuses_to_start(
        t,
        "the CRD superstreamconsumers.weir.dev is outdated, as it lacks .status.offsetReset: apply",
    )
    .await?;

    run("kubectl apply --kustomize manifests/crds").await?;
    install::ready(&t.lab, &t.api).await?;
    t.orders(json!({})).await?;
    t.running("app", t.example(&[])).await?;
    let spec = json!({"consumerReference": {"name": "app"}, "to": {"position": "End"}, "dryRun": true});
    t.api.create(RESET, "trial", json!({"spec": spec})).await?;
    t.says(RESET, "trial", "Complete=True/DryRun", "would move the stored offset of 0 from 1 to 1").await?;

    // A GitOps tool takes the install over. A default that the API server put inside a list would be a conflict.
    run("kubectl apply --server-side --kustomize manifests/without-cert-manager").await.map(drop)
}
