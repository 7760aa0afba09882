//! What the manifests and the chart hold.

use std::fs;

use weir_shared::{admission::Kind as WeirKind, crd};

use super::common::{CHART, empty_default_vhost, find, render, run};
use crate::{delivery::common::create_login, support::prelude::*};

cases! {
    Shared: [
        the_generated_files_match_the_types,
        kubectl_explain_describes_every_field,
        the_chart_and_kustomize_render_the_same,
        no_command_says_superstream,
        the_certificates_and_their_users_agree,
    ],
    Alone: [#[slow] #[real] every_example_is_applied_and_works],
}

async fn the_generated_files_match_the_types(_: &Scene) -> Result<()> {
    for (path, contents) in weir_generate::files()? {
        ensure!(
            fs::read_to_string(checkout().join(&path))? == contents,
            "{path} is out of date: run `cargo generate`"
        );
        ensure!(contents.len() < 64 << 10, "{path} is getting too large for a client-side apply");
    }
    Ok(())
}

async fn kubectl_explain_describes_every_field(_: &Scene) -> Result<()> {
    for kind in WeirKind::ALL {
        let schema = crd::schema(kind);
        let fields = weir_generate::fields("", &schema);
        let undescribed: Vec<_> = fields
            .iter()
            .filter(|(_, field)| text(field, "/description").is_empty())
            .map(|it| &it.0)
            .collect();
        assert!(fields.len() > 20 && undescribed.is_empty(), "{undescribed:?}");
    }
    assert_holds(run("kubectl explain sst.spec.retention.maxAge").await?, "How long messages are kept");
    assert_holds(run("kubectl explain ssc.spec.consumerPodSpec.default").await?, "A Kubernetes PodSpec");
    Ok(())
}

async fn the_chart_and_kustomize_render_the_same(_: &Scene) -> Result<()> {
    let variants = [
        ("", ""),
        ("/streams-only", "--set controllers={streams}"),
        ("/without-cert-manager", "--set certManager.enabled=false"),
    ];
    for (overlay, values) in variants {
        let (kustomized, charted) = (
            render(&format!("kustomize build manifests{overlay}")).await?,
            render(&format!("{CHART} {values}")).await?,
        );
        assert_eq!(
            Vec::from_iter(kustomized.iter().map(name)),
            Vec::from_iter(charted.iter().map(name)),
            "{overlay}"
        );
        kustomized
            .iter()
            .zip(&charted)
            .for_each(|(kustomized, charted)| assert_eq!(kustomized, charted, "{overlay}"));
        let keeps =
            &find(&charted, "CustomResourceDefinition", "superstreams.weir.dev")["metadata"]["annotations"];
        assert_eq!(keeps["argocd.argoproj.io/sync-options"], "Prune=false,Delete=false");
    }
    Ok(())
}

/// Where the topology operator is installed, that word means its kind, and deleting one of those deletes the messages.
async fn no_command_says_superstream(_: &Scene) -> Result<()> {
    let pattern = r#"kubectl[^`]* (superstreams?)([ /,`]|$)|"(get|wait|delete|patch)", "superstreams?[/"]"#;
    let mut search =
        command("git", ["grep", "--untracked", "--extended-regexp", pattern, "--", ":!tests/e2e"]);
    let found = search.current_dir(checkout()).attempt("").await?;
    // The manual names it once, as a warning.
    assert!(found.stdout.lines().count() == 1 && found.stdout.starts_with("docs/moving.md:"), "{found:?}");
    Ok(())
}

async fn the_certificates_and_their_users_agree(_: &Scene) -> Result<()> {
    let objects = render("helm template weir manifests/chart --namespace elsewhere").await?;
    assert!(!json!(objects).to_string().contains("weir-system"));
    let leaf = &find(&objects, "Certificate", "weir-webhook")["spec"];
    assert_eq!(leaf["commonName"], leaf["dnsNames"][0]);
    let long = render(&format!("helm template weir manifests/chart --namespace {}", "n".repeat(63))).await?;
    assert_eq!(find(&long, "Certificate", "weir-webhook")["spec"]["commonName"], "weir-webhook");
    let issuer = &find(&objects, "Issuer", text(leaf, "/issuerRef/name"))["spec"];
    let authority = &find(&objects, "Certificate", "weir-ca")["spec"];
    assert_eq!((&issuer["ca"]["secretName"], &authority["isCA"]), (&authority["secretName"], &json!(true)));
    assert!(find(&objects, "Issuer", text(authority, "/issuerRef/name"))["spec"]["selfSigned"].is_object());
    let volume = &find(&objects, "Deployment", "weir-webhook")["spec"]["template"]["spec"]["volumes"][0];
    assert_eq!(volume["secret"]["secretName"], leaf["secretName"]);
    for kind in [MUTATING, VALIDATING] {
        let configuration = find(&objects, kind.1, "weir");
        assert_eq!(
            configuration["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
            "elsewhere/weir-webhook"
        );
        let service = &configuration["webhooks"][0]["clientConfig"]["service"];
        assert_eq!(
            leaf["dnsNames"],
            json!([format!("{}.{}.svc", text(service, "/name"), text(service, "/namespace"))])
        );
    }
    Ok(())
}

async fn every_example_is_applied_and_works(t: &Scene) -> Result<()> {
    empty_default_vhost(t).await?;
    let login =
        json!({"RABBITMQ_HOST": t.lab.host(), "RABBITMQ_USERNAME": "guest", "RABBITMQ_PASSWORD": "guest"});
    t.api.create(SECRET, "broker-login", json!({"stringData": login})).await?;
    create_login(t).await?;
    let mut apply = kubectl(["apply", "--namespace", t.namespace(), "--warnings-as-errors", "--filename"]);
    let applied = apply.arg(checkout().join("manifests/examples")).run().await?;
    // The example of dead letters has two objects.
    assert_eq!(applied.lines().count(), fs::read_dir(checkout().join("manifests/examples"))?.count() + 1);
    for stream in t.api.list(STREAM, "").await? {
        let needs_operator = stream["spec"]["rabbitmqClusterReference"]["name"].is_string();
        t.says(
            STREAM,
            name(&stream),
            if needs_operator { "Ready=False/BrokerNotFound" } else { "Ready=True/Confirmed" },
            "",
        )
        .await?;
    }
    for consumer in t.api.list(CONSUMER, "").await? {
        // The lab has no provisioner, so these pods wait for their volumes.
        if consumer["spec"]["volumeClaimTemplates"].is_array() {
            t.pods_when(name(&consumer), |pods| pods.len() == 3).await?;
            assert_eq!(t.api.list(CLAIM, "").await?.len(), 3);
            continue;
        }
        t.ready(CONSUMER, name(&consumer)).await?;
        t.says(CONSUMER, name(&consumer), "Consuming=True/AllPartitionsRead", "").await?;
    }
    t.says(RESET, "replay", "Complete=True/DryRun", "would move").await.map(drop)
}
