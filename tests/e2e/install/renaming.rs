//! The component that has kustomize treat a consumer as it treats a Deployment.

use std::fs;

use super::common::{find, render};
use crate::support::prelude::*;

cases! {
    Shared: [a_prefix_and_generated_names_reach_every_reference, patches_and_labels_reach_a_consumer_as_they_do_a_deployment],
}

async fn with_component() -> Result<tempfile::TempDir> {
    let (folder, component) = (tempfile::tempdir()?, checkout().join("manifests/components/name-references"));
    command("cp", ["-R"]).arg(component).arg(folder.path()).run().await.map(|_| folder)
}

/// It names everything `x`.
fn pod_spec() -> Value {
    let (named, key) = (json!({"name": "x"}), json!({"name": "x", "key": "k"}));
    let container = json!([{
        "name": "app",
        "env": [{"name": "A", "valueFrom": {"secretKeyRef": key}}, {"name": "B", "valueFrom": {"configMapKeyRef": key}}],
        "envFrom": [{"secretRef": named}, {"configMapRef": named}],
    }]);
    json!({
        "containers": container,
        "initContainers": container,
        "imagePullSecrets": [named],
        "serviceAccountName": "x",
        "priorityClassName": "x",
        "volumes": [
            {"name": "a", "secret": {"secretName": "x"}},
            {"name": "b", "configMap": named},
            {"name": "c", "projected": {"sources": [{"secret": named}, {"configMap": named}]}},
            {"name": "d", "persistentVolumeClaim": {"claimName": "x"}},
        ],
    })
}

async fn a_prefix_and_generated_names_reach_every_reference(_: &Scene) -> Result<()> {
    let (pod, named) = (pod_spec(), json!({"name": "x"}));
    let mut own = pod.clone();
    let ephemeral = json!({"volumeClaimTemplate": {"spec": {"storageClassName": "x"}}});
    own["volumes"] = json!([{"csi": {"nodePublishSecretRef": named}}, {"ephemeral": ephemeral}]);
    let consumer = json!({
        "superStreamReference": named,
        "delivery": {"port": 8080, "connectionSecret": {"name": "x"}},
        "restartOn": {"secrets": ["x"], "configMaps": ["x"]},
        "volumeClaimTemplates": [{"spec": {"storageClassName": "x"}}],
        "consumerPodSpec": {"default": pod, "overrides": [{"patch": pod}, {"patch": own}], "perRoutingKey": {"eu": pod}},
    });
    let elsewhere = json!({"superStreamReference": {"name": "x", "namespace": "elsewhere"}});
    let mut objects = vec![
        STREAM.named("x", json!({"spec": {"rabbitmqClusterReference": {"connectionSecret": named}}})),
        STREAM.named("y", json!({"spec": {"rabbitmqClusterReference": named}})),
        CONSUMER.named("x", json!({"spec": consumer})),
        CONSUMER.named("far", json!({"spec": elsewhere})),
        RESET.named("x", json!({"spec": {"consumerReference": named}})),
        DEPLOYMENT.named("x", json!({"spec": {"template": {"spec": pod}}})),
    ];
    let others = [
        ("rabbitmq.com/v1beta1", "RabbitmqCluster"),
        ("scheduling.k8s.io/v1", "PriorityClass"),
        ("storage.k8s.io/v1", "StorageClass"),
    ];
    objects.extend(others.map(|(version, kind)| Kind(version, kind, "").named("x", json!({}))));
    objects.extend([SERVICE_ACCOUNT, CLAIM].map(|kind| kind.named("x", json!({}))));

    let folder = with_component().await?;
    // The component's own advice on how to reach a key of perRoutingKey.
    let advice = fs::read_to_string(folder.path().join("name-references/kustomization.yaml"))?;
    let mut lines = advice.lines().map(|line| line.trim_start_matches(['#', ' ']));
    let copy = lines.find(|line| line.starts_with("sed ")).context("the component has no such line")?;
    command("sh", ["-c", copy]).current_dir(&folder).run().await?;
    let generated = json!([{"name": "x", "literals": ["k=v"]}]);
    let kustomization = json!({
        "namePrefix": "p-",
        "resources": ["objects.yaml"],
        "components": ["name-references"],
        "configurations": ["eu.yaml"],
        "secretGenerator": generated,
        "configMapGenerator": generated,
    });
    fs::write(folder.path().join("kustomization.yaml"), kustomization.to_string())?;
    fs::write(
        folder.path().join("objects.yaml"),
        String::from_iter(objects.iter().map(|it| format!("---\n{it}\n"))),
    )?;
    let mut built = render(&format!("kustomize build {}", folder.path().display())).await?;

    // kustomize's own rules for a Deployment say what each name in a pod spec should become.
    let expected = &find(&built, "Deployment", "p-x")["spec"]["template"]["spec"];
    let specs = &find(&built, CONSUMER.1, "p-x")["spec"]["consumerPodSpec"];
    assert_eq!(
        [&specs["default"], &specs["overrides"][0]["patch"], &specs["perRoutingKey"]["eu"]],
        [expected; 3]
    );
    let secret = &expected["imagePullSecrets"][0]["name"];
    assert!(secret.as_str().is_some_and(|name| name.starts_with("p-x-")), "{secret}");
    assert_eq!(
        find(&built, STREAM.1, "p-x")["spec"]["rabbitmqClusterReference"]["connectionSecret"]["name"],
        *secret
    );
    assert_eq!(find(&built, CONSUMER.1, "p-x")["spec"]["restartOn"]["secrets"][0], *secret);
    assert_eq!(find(&built, CONSUMER.1, "p-x")["spec"]["delivery"]["connectionSecret"]["name"], *secret);
    assert_eq!(find(&built, CONSUMER.1, "p-far")["spec"], elsewhere);
    built.retain(|object| name(object) != "p-far");
    assert!(!json!(built).to_string().contains("\"x\""), "a name is stale: {:#}", json!(built));
    Ok(())
}

async fn patches_and_labels_reach_a_consumer_as_they_do_a_deployment(_: &Scene) -> Result<()> {
    let both = |pod: Value| {
        let consumer = json!({"consumerPodSpec": {"default": pod, "perRoutingKey": {"eu": pod}}});
        let deployment = json!({"template": {"spec": pod}});
        [DEPLOYMENT.named("x", json!({"spec": deployment})), CONSUMER.named("x", json!({"spec": consumer}))]
    };
    let container = json!({"name": "app", "image": "x", "env": [{"name": "B", "$patch": "delete"}]});
    let patches = both(json!({"containers": [container], "volumes": [{"name": "e", "emptyDir": {}}]}));
    let overlay = json!({
        "patches": patches.map(|patch| json!({"patch": patch.to_string()})),
        "labels": [
            {"pairs": {"team": "a"}, "includeTemplates": true},
            {"pairs": {"app": "b"}, "includeSelectors": true},
            {"pairs": {"only": "outside"}},
        ],
        "commonAnnotations": {"note": "c"},
        "replicas": [{"name": "x", "count": 7}],
    });
    let folder = with_component().await?;
    let write = |name: &str, contents: Value| {
        fs::create_dir_all(folder.path().join(name))?;
        fs::write(folder.path().join(name).join("kustomization.yaml"), contents.to_string())
    };
    write("base", json!({"resources": ["objects.yaml"]}))?;
    fs::write(
        folder.path().join("base/objects.yaml"),
        both(pod_spec()).map(|it| format!("---\n{it}\n")).concat(),
    )?;
    write("early", json!({"components": ["../name-references"]}))?;
    let build = async |program: &str, layout: &Value| {
        write("overlay", merged(overlay.clone(), layout))?;
        render(&format!("{program} {}/overlay", folder.path().display())).await
    };

    let plain = build("kustomize build", &json!({"resources": ["../base"]})).await?;
    let deployment = find(&plain, "Deployment", "x");
    let template = &deployment["spec"]["template"];
    assert!(template["spec"]["containers"][0]["envFrom"].is_array());
    // kustomize may meet the component after the resources, or before any.
    let layouts = [
        json!({"resources": ["../base"], "components": ["../name-references"]}),
        json!({"resources": ["../early", "../base"]}),
    ];
    for program in ["kustomize build", "kubectl kustomize"] {
        for layout in &layouts {
            let built = build(program, layout).await?;
            assert_eq!(find(&built, "Deployment", "x"), deployment, "{program}: {layout}");
            let pods = json!({"default": template["spec"], "perRoutingKey": {"eu": template["spec"]}});
            let expected =
                json!({"consumerPodSpec": pods, "podMetadata": template["metadata"], "replicas": 7});
            assert_eq!(find(&built, CONSUMER.1, "x")["spec"], expected, "{program}: {layout}");
        }
    }
    Ok(())
}
