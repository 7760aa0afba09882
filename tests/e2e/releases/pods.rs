//! What single partitions' pods need: overrides, and volume claims.

use weir_shared::{consumer::Consumer, object::Subject};

use crate::{
    consumers::common::{images, renewed, watched},
    monitoring::common::mute,
    support::prelude::*,
};

cases! {
    Shared: [
        overrides_merge_as_kubectl_does,
        a_hot_key_follows_each_image,
        #[real] a_claim_keeps_its_file_across_a_release,
        a_claim_of_another_partition_is_not_mounted,
    ],
}

async fn overrides_merge_as_kubectl_does(_: &Scene) -> Result<()> {
    let app = json!({
        "name": "app", "image": "app:1", "args": ["a", "b"],
        "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "C", "value": "3"}],
        "ports": [{"containerPort": 80, "name": "http"}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
    });
    let base = json!({
        "containers": [app, {"name": "side", "image": "side:1"}],
        "initContainers": [{"name": "init", "image": "init:1"}],
        "volumes": [{"name": "data", "emptyDir": {}}, {"name": "more", "emptyDir": {}}],
        "nodeSelector": {"disk": "any"},
        "tolerations": [{"key": "a", "operator": "Exists"}],
        "imagePullSecrets": [{"name": "one"}],
        "hostAliases": [{"ip": "127.0.0.2", "hostnames": ["a"]}],
    });
    let of_app = |fields: Value| json!({"containers": [merged(json!({"name": "app"}), &fields)]});
    let patches = [
        of_app(json!({"resources": {"limits": {"memory": "4Gi"}}})),
        of_app(json!({"args": ["c"]})),
        of_app(json!({"env": [{"name": "B", "value": "x"}]})),
        of_app(json!({"env": [{"name": "D", "value": "4"}]})),
        of_app(
            json!({"env": [{"name": "C", "value": "x"}, {"name": "D", "value": "4"}, {"name": "A", "value": "y"}]}),
        ),
        of_app(json!({"env": []})),
        of_app(json!({"ports": [{"containerPort": 80, "name": "web"}, {"containerPort": 81}]})),
        of_app(
            json!({"volumeMounts": [{"mountPath": "/data", "readOnly": true}, {"name": "more", "mountPath": "/more"}]}),
        ),
        json!({"containers": [{"name": "side", "image": "side:2"}]}),
        json!({"containers": [{"name": "third", "image": "third:1"}]}),
        json!({"initContainers": [{"name": "init", "env": [{"name": "A", "value": "1"}]}]}),
        json!({"volumes": [{"name": "more", "emptyDir": {"medium": "Memory"}}, {"name": "new", "emptyDir": {}}]}),
        json!({"nodeSelector": {"zone": "a"}, "priorityClassName": "high"}),
        json!({"tolerations": [{"key": "b", "operator": "Exists"}]}),
        json!({"imagePullSecrets": [{"name": "two"}], "hostAliases": [{"ip": "127.0.0.2", "hostnames": ["b"]}]}),
    ];
    let pod = POD.named("any", json!({"spec": base})).to_string();
    for patch in patches {
        let arguments = [
            "patch",
            "--local",
            "--filename=-",
            "--output=json",
            "--patch",
            &json!({"spec": patch}).to_string(),
        ];
        let theirs: Value = serde_json::from_str(&kubectl(arguments).feed(&pod).await?)?;
        let overrides = json!([{"routingKeys": ["eu"], "patch": patch}]);
        let spec = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": base, "overrides": overrides}});
        let ours = Consumer::parse(Subject::new("n", Some("app"), &spec)).unwrap();
        let ours = ours.template.merged_specs.values().next().context("nothing was merged")?;
        assert_eq!(ours.known_fields(), theirs["spec"], "{patch}");
    }
    Ok(())
}

async fn a_hot_key_follows_each_image(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let before = watched(t, "app", 1, json!({})).await?;
    let patch = json!({"containers": [{"name": "app", "resources": {"limits": {"memory": "64Mi"}}}]});
    t.edit(
        CONSUMER,
        "app",
        json!({"consumerPodSpec": {"overrides": [{"routingKeys": ["us"], "patch": patch}]}}),
    )
    .await?;
    assert_eq!(renewed(&before, &t.settled("app").await?), ["app-1"]);

    t.set_image("app", "app:2").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 2]);
    // The last good spec holds the override too.
    t.edit(CONSUMER, "app", json!({"updateStrategy": {"paused": true}})).await?;
    t.set_image("app", "app:3").await?;
    t.says(CONSUMER, "app", "Reconciling=True/Paused", "").await?;
    t.successor(&t.delete_pod("app-1").await?).await?;
    let pods = t.pods("app").await?;
    let memory =
        Vec::from_iter(pods.values().map(|pod| text(pod, "/spec/containers/0/resources/limits/memory")));
    assert_eq!((images(&pods), memory), (vec!["app:2"; 2], vec!["", "64Mi"]));
    Ok(())
}

/// Its storage class is named after the namespace.
pub(crate) fn claim_template(t: &Scene) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": t.namespace(), "resources": {"requests": {"storage": "1Mi"}}});
    json!({"metadata": {"name": "state"}, "spec": spec})
}

async fn a_claim_keeps_its_file_across_a_release(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let (folder, volumes) =
        (tempfile::tempdir()?, [0, 1].map(|number| format!("{}-{number}", t.namespace())));
    for volume in &volumes {
        let path = json!({"path": folder.path().join(volume), "type": "DirectoryOrCreate"});
        let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": t.namespace(), "capacity": {"storage": "1Mi"}, "hostPath": path});
        t.api.cluster().create(VOLUME, volume, json!({"spec": spec})).await?;
    }
    let writes = |version: u8| {
        let script = format!(
            "echo $SUPER_STREAM_ROUTING_KEY {version} >>/state/file; cat /state/file; trap exit TERM; sleep 9999 & wait"
        );
        let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", script], "volumeMounts": [{"name": "state", "mountPath": "/state"}]});
        merged(
            mute(t),
            &json!({"consumerPodSpec": {"default": {"containers": [container]}}, "volumeClaimTemplates": [claim_template(t)]}),
        )
    };
    watched(t, "app", 1, writes(1)).await?;
    t.edit(CONSUMER, "app", writes(2)).await?;
    t.settled("app").await?;
    for (pod, expected) in [("app-0", "eu 1\neu 2\n"), ("app-1", "us 1\nus 2\n")] {
        eventually("its file", async || {
            let output = kubectl(["logs", "--namespace", t.namespace(), pod]).run().await?;
            ensure!(output == expected, "{output}");
            Ok(())
        })
        .await?;
    }
    t.promises.lift_limit("app");
    t.api.delete(CONSUMER, "app").await?;
    t.pods_when("app", Pods::is_empty).await?;
    let claims = t.api.list(CLAIM, "").await?;
    let kept = claims.iter().filter(|it| !is_terminating(it) && it["metadata"]["ownerReferences"].is_null());
    assert_eq!(Vec::from_iter(kept.map(name)), ["state-app-0", "state-app-1"]);
    for volume in &volumes {
        t.api.cluster().delete(VOLUME, volume).await?;
    }
    Ok(())
}

async fn a_claim_of_another_partition_is_not_mounted(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let marks = |partition| json!({"metadata": {"annotations": {"weir.dev/consumer": "app", "weir.dev/partition": partition}}});
    t.api
        .create(CLAIM, "state-app-0", merged(marks("orders-us"), &json!({"spec": claim_template(t)["spec"]})))
        .await?;
    t.consumer("app", json!({"volumeClaimTemplates": [claim_template(t)]})).await?;
    t.says(
        CONSUMER,
        "app",
        "Ready=False/NameConflict",
        "PersistentVolumeClaim state-app-0 is not marked as its partition's",
    )
    .await?;
    t.pods_when("app", |pods| Vec::from_iter(pods.keys()) == ["app-1"]).await?;

    t.api.patch(CLAIM, "state-app-0", marks("orders-eu")).await?;
    let pods = t.pods_when("app", |pods| pods.len() == 2).await?;
    assert!(
        items(&pods["app-0"]["spec"]["volumes"])
            .contains(&json!({"name": "state", "persistentVolumeClaim": {"claimName": "state-app-0"}}))
    );
    Ok(())
}
