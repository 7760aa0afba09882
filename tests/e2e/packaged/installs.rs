//! Installing and upgrading from the files of a release alone.

use std::{fs, path::Path, process::Stdio, time::Duration};

use tokio::process::Child;
use weir_lab::{
    consumed::Consumed,
    environment::{free_ports, image::write_weir, install},
    flow::Flow,
};
use weir_shared::crd::VERSION;

use crate::{
    delivery::common::{create_login, handler},
    install::common::remove_everything,
    support::{
        prelude::*,
        release::{Downloads, REGISTRY, REPOSITORY, last_release},
    },
};

cases! {
    Reinstalling: [
        #[slow] #[packaged] install_yaml_works_with_the_image_put_on_the_node,
        #[slow] #[packaged] the_published_chart_and_image_are_signed_and_work,
        #[nightly] #[upgrade] the_manifests_upgrade_the_last_release_under_traffic,
        #[nightly] #[upgrade] the_chart_upgrades_the_last_release_under_traffic,
    ],
}

const IMPORT: &str = "ctr --namespace k8s.io images import weir-$VERSION.oci.tar";
const HELM_FLAGS: &str = "--namespace weir-system --set certManager.enabled=false";

async fn install_yaml_works_with_the_image_put_on_the_node(t: &Scene) -> Result<()> {
    let downloads = start_afresh(t).await?;
    // The lab has no cert-manager. These kinds take its objects, and the script does its work.
    for (kind, plural) in [("Issuer", "issuers"), ("Certificate", "certificates")] {
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let spec = json!({
            "group": "cert-manager.io",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        });
        t.api
            .cluster()
            .create(DEFINITION, &format!("{plural}.cert-manager.io"), json!({"spec": spec}))
            .await?;
    }
    let kinds = "crd/issuers.cert-manager.io crd/certificates.cert-manager.io";
    eventually("the kinds", async || downloads.run("kubectl get issuers,certificates.cert-manager.io").await)
        .await?;
    downloads.run(&format!("{IMPORT}; kubectl apply -f install.yaml; ./issue.sh")).await?;
    admits_denies_reconciles_and_consumes(t, &downloads).await?;
    downloads.run(&format!("kubectl delete {kinds}")).await.map(drop)
}

async fn the_published_chart_and_image_are_signed_and_work(t: &Scene) -> Result<()> {
    let downloads = start_afresh(t).await?;
    let _registry = serve_registry(t, &downloads).await?;
    let run = async |script: &str| {
        let mut shell = downloads.shell(script);
        shell.env("SSL_CERT_FILE", t.lab.certificate().0).env("COSIGN_PASSWORD", "");
        shell.env("PUBLISH", checkout().join(".ci/publish")).env("REPOSITORY", REPOSITORY).run().await
    };
    // The workflow signs with its identity, in a public log. The lab can reach neither, and takes a key.
    run("cosign generate-key-pair; cosign signing-config create --out offline.json").await?;
    let refusal = run(r#""$PUBLISH" . "$REPOSITORY" 0.0.1"#).await.unwrap_err();
    assert_holds(refusal.to_string(), "has no weir-0.0.1.oci.tar");
    let refusal = run(r#""$PUBLISH" . "$REPOSITORY-2" "$VERSION""#).await.unwrap_err();
    assert_holds(refusal.to_string(), "were made for another image");
    run(r#""$PUBLISH" . "$REPOSITORY" "$VERSION" --key cosign.key --signing-config offline.json"#).await?;
    let trust = "--key cosign.pub --insecure-ignore-tlog";
    run(&format!("cosign verify {trust} {}", downloads.image().await?)).await?;
    run(&format!("cosign verify {trust} $REPOSITORY/charts/weir:$VERSION")).await?;
    run(&format!("cosign verify-blob {trust} --bundle SHA256SUMS.sigstore.json SHA256SUMS")).await?;

    run("helm pull oci://$REPOSITORY/charts/weir --version $VERSION --destination bin; cmp {.,bin}/weir-$VERSION.tgz").await?;
    // A release before this one. Its values must not keep its image in use.
    run("tar -xzf weir-$VERSION.tgz; sed -i 's/image-tag: .*/image-tag: earlier/' weir/Chart.yaml").await?;
    run(&format!("helm install weir ./weir {HELM_FLAGS}; ./issue.sh")).await?;
    run("helm upgrade weir weir-$VERSION.tgz --namespace weir-system --reuse-values").await?;
    admits_denies_reconciles_and_consumes(t, &downloads).await?;
    run("helm uninstall weir --namespace weir-system --wait").await.map(drop)
}

/// A cluster without Weir, on a node without its packaged image.
async fn start_afresh(t: &Scene) -> Result<Downloads> {
    remove_everything(t).await?;
    let downloads = Downloads::new().await?;
    let images = "ctr --namespace k8s.io images";
    downloads
        .run(&format!("{images} list --quiet 'name~=^{REGISTRY}' | xargs --no-run-if-empty {images} remove"))
        .await?;
    Ok(downloads)
}

/// A registry behind TLS, for as long as its two processes are kept.
async fn serve_registry(t: &Scene, downloads: &Downloads) -> Result<[Child; 2]> {
    let [plain] = free_ports()?;
    let (host, port) = REGISTRY.split_once(':').unwrap();
    assert_eq!(host, t.lab.host());
    let (certificate, key) = t.lab.certificate();
    let tls =
        format!("bind={host},fork,reuseaddr,verify=0,cert={},key={}", certificate.display(), key.display());
    let spawn = |line: String| downloads.shell(&format!("exec {line}")).stderr(Stdio::null()).spawn();
    let processes = [
        spawn(format!("crane registry serve --address 127.0.0.1:{plain}"))?,
        spawn(format!("socat OPENSSL-LISTEN:{port},{tls} TCP:127.0.0.1:{plain}"))?,
    ];
    eventually("the registry", async || downloads.run(&format!("crane catalog --insecure {REGISTRY}")).await)
        .await?;
    Ok(processes)
}

async fn admits_denies_reconciles_and_consumes(t: &Scene, downloads: &Downloads) -> Result<()> {
    runs_the_packaged_image(t, downloads).await?;
    let stream = t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    assert_eq!(stream["spec"]["deletionPolicy"], "retain");
    let denial = t.edit(STREAM, "orders", json!({"routingKeys": ["us", "eu"]})).await.unwrap_err();
    assert_holds(format!("{denial:#}"), "keys can only be appended");
    assert_eq!(messages::partitions(&t.broker, "orders").await?, ["orders-eu", "orders-us"]);

    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    messages::publish(&t.broker, "orders", 0..200).await?;
    create_login(t).await?;
    let pods = t.running("app", handler(&[], json!({}))).await?;
    consumed.all_of(200).await?;
    assert_eq!(text(&pods["app-0"], "/spec/initContainers/0/image"), downloads.image().await?);
    assert_holds(
        downloads.run(&format!("kubectl weir status app -n {}", t.namespace())).await?,
        "2 of 2 pods are Ready",
    );
    Ok(())
}

async fn runs_the_packaged_image(t: &Scene, downloads: &Downloads) -> Result<()> {
    install::ready(&t.lab, &t.api).await?;
    let image = downloads.image().await?;
    let expected = format!(
        "Plugin:  {VERSION}\nCluster: {VERSION}\n  weir-system/weir-controller: 2 of 2 Ready, {image}\n  \
         weir-system/weir-webhook: 2 of 2 Ready, {image}\n"
    );
    eventually("the version", async || {
        let printed = downloads.run("kubectl weir version").await?;
        ensure!(printed == expected, "{printed}");
        Ok(())
    })
    .await
}

async fn the_manifests_upgrade_the_last_release_under_traffic(t: &Scene) -> Result<()> {
    let old = "kubectl kustomize old/manifests/without-cert-manager | sed s/weir:dev/weir:old/ | kubectl apply -f -";
    upgrades_under_traffic(t, old, "kubectl apply -f install-without-cert-manager.yaml").await.map(drop)
}

async fn the_chart_upgrades_the_last_release_under_traffic(t: &Scene) -> Result<()> {
    let old = format!("helm install weir old/manifests/chart {HELM_FLAGS},image.tag=old");
    let downloads =
        upgrades_under_traffic(t, &old, &format!("helm upgrade weir weir-$VERSION.tgz {HELM_FLAGS}")).await?;
    downloads.run("helm uninstall weir --namespace weir-system --wait").await.map(drop)
}

async fn upgrades_under_traffic(t: &Scene, install_old: &str, upgrade: &str) -> Result<Downloads> {
    let downloads = start_afresh(t).await?;
    put_on_the_node(&last_release().await?, &downloads).await?;
    downloads.run(&format!("{install_old}; old/certs/issue.sh")).await?;
    install::ready(&t.lab, &t.api).await?;
    assert_holds(
        downloads.run("kubectl weir version").await?,
        "weir-controller: 2 of 2 Ready, localhost/weir:old",
    );

    t.orders(json!({})).await?;
    let consumers = ["single", "shared"];
    let consumed = consumers.map(|name| Consumed::follow(&t.lab, t.namespace(), name));
    t.running("single", t.example(&[])).await?;
    t.running("shared", merged(t.example(&[]), &json!({"assignment": "Balanced", "replicas": 2}))).await?;
    let before = runs_of_containers(t).await?;
    assert_eq!(before.len(), 5);

    let flow = Flow::default();
    let more_messages = async || {
        let wanted = flow.count() + 200;
        eventually("traffic", async || (flow.count() >= wanted).then_some(()).context("too little")).await
    };
    let story = async {
        more_messages().await?;
        downloads.run(&format!("{IMPORT}; {upgrade}")).await?;
        runs_the_packaged_image(t, &downloads).await?;
        eventually("the old pods to go", async || {
            let pods = t.api.within(install::NAMESPACE).list(POD, "").await?;
            pods.iter().all(|pod| image(pod).starts_with(REPOSITORY)).then_some(()).context("some remain")
        })
        .await?;
        // Only the new controller is left to observe this edit, which changes no pod.
        for name in consumers {
            t.edit(CONSUMER, name, json!({"suspend": false})).await?;
            t.settled(name).await?;
        }
        more_messages().await?;
        anyhow::Ok(flow.hold().await)
    };
    let _stopped = tokio::select! {
        stopped = story => stopped?,
        error = flow.run(t, "orders", 20, Duration::from_millis(100)) => return Err(error),
    };
    for (name, consumed) in consumers.into_iter().zip(consumed) {
        assert_eq!(
            consumed.each_of(&flow.confirmed()).await?.len(),
            flow.count(),
            "{name} handled some twice"
        );
        t.says(CONSUMER, name, "Advancing=True/CaughtUp", "").await?;
    }
    assert_eq!(runs_of_containers(t).await?, before);
    Ok(downloads)
}

/// As `localhost/weir:old`, with its source as `old` among the downloads.
async fn put_on_the_node(source: &Path, downloads: &Downloads) -> Result<()> {
    let [webhook, controller] =
        ["weir-webhook", "weir-controller"].map(|name| source.join("target/debug").join(name));
    let archive = downloads.folder.path().join("old.tar");
    write_weir(&[&webhook, &controller], "old", &archive).await?;
    downloads.run("ctr --namespace k8s.io images import old.tar").await?;
    fs::remove_file(archive)?;
    Ok(std::os::unix::fs::symlink(source, downloads.folder.path().join("old"))?)
}

/// What changes when a pod is replaced, is told to stop, or has its container restarted.
async fn runs_of_containers(t: &Scene) -> Result<Vec<Value>> {
    let pods = t.api.list(POD, "").await?;
    let run = |pod: &Value| {
        json!([uid(pod), is_terminating(pod), pod["status"]["containerStatuses"][0]["containerID"]])
    };
    Ok(pods.iter().map(run).collect())
}
