//! A controller that lacks some right of its role.

use std::{cell::RefCell, collections::BTreeSet};

use tempfile::NamedTempFile;
use weir_lab::environment::install::{self, objects, write_kubeconfig};

use crate::{
    offsets::common::{COMPLETE, eu_to, idle_consumer, reset, stored},
    releases::pods::claim_template,
    support::{
        controller::{Controller, through_proxy},
        prelude::*,
        proxy::Mode,
    },
};

cases! {
    OwnController: [
        #[slow] status_names_each_right_that_is_missing,
        under_outdated_roles_it_names_what_they_lack_and_does_not_start,
        a_watch_that_is_down_shows_in_readiness_and_in_a_metric,
        a_reset_names_the_right_that_it_lacks_and_then_goes_on,
    ],
}

const ROLE: Kind = Kind("rbac.authorization.k8s.io/v1", "Role", "roles");

/// An API group, a resource and a verb.
type Right = [String; 3];

/// The rights that the shipped roles give in a tenant's namespace.
fn shipped() -> Result<BTreeSet<Right>> {
    let roles = objects(&std::fs::read_to_string(checkout().join("manifests/base/controller-roles.yaml"))?)?;
    let roles = roles
        .iter()
        .filter(|it| ["weir-controller-streams", "weir-controller-consumers"].contains(&name(it)));
    let mut rights = BTreeSet::new();
    for rule in roles.flat_map(|role| items(&role["rules"])) {
        for resource in items(&rule["resources"]) {
            let right = |verb| [&rule["apiGroups"][0], resource, verb].map(|it| text(it, "").to_owned());
            rights.extend(items(&rule["verbs"]).iter().map(right));
        }
    }
    Ok(rights)
}

/// Makes an account that may lead, and has no other right but those that [`grant`] gives.
async fn account(t: &Scene, server: &str) -> Result<NamedTempFile> {
    let here = t.namespace();
    let run = async |line: String| kubectl(line.split(' ')).run().await;
    t.api.create(SERVICE_ACCOUNT, "limited", json!({})).await?;
    t.api.create(ROLE, "limited", json!({})).await?;
    for (namespace, role) in [(here, "limited"), (install::NAMESPACE, "weir-controller-leader")] {
        run(format!(
            "create rolebinding {here} -n {namespace} --role {role} --serviceaccount {here}:limited"
        ))
        .await?;
    }
    let (kubeconfig, token) = (NamedTempFile::new()?, run(format!("create token limited -n {here}")).await?);
    write_kubeconfig(&t.lab, kubeconfig.path(), server, token.trim())?;
    Ok(kubeconfig)
}

/// The same account, for a controller whose role is cut only once it has passed its check at start-up.
async fn account_cut_later(t: &Scene) -> Result<NamedTempFile> {
    let (proxy, _) = through_proxy(t, None).await?;
    proxy.set_for("selfsubjectaccessreviews", Mode::Allow);
    account(t, &proxy.url).await
}

async fn grant(t: &Scene, rights: &BTreeSet<Right>) -> Result<Value> {
    let rule = |[group, resource, verb]: &Right| json!({"apiGroups": [group], "resources": [resource], "verbs": [verb]});
    t.api.patch(ROLE, "limited", json!({"rules": Value::from_iter(rights.iter().map(rule))})).await
}

fn is_named(statuses: &str, [group, resource, verb]: &Right) -> bool {
    let other_words = [
        ("secrets", "get", "may not read Secret"),
        ("rabbitmqclusters", "get", "may not read RabbitmqCluster"),
        ("leases", "delete", "cannot set an ownerRef on a resource you can't delete"),
        ("superstreamconsumers/finalizers", "update", "cannot set blockOwnerDeletion"),
    ];
    statuses.contains(&format!("cannot {verb} resource \"{resource}\" in API group \"{group}\""))
        || other_words.iter().any(|it| it.0 == resource && it.1 == verb && statuses.contains(it.2))
}

/// The controller begins with next to no rights, and gains one only when a status has named it.
async fn status_names_each_right_that_is_missing(t: &Scene) -> Result<()> {
    // Without these it cannot see its objects, report or record. The story has no reset.
    let is_needed_first = |[group, resource, verb]: &Right| {
        (group == "weir.dev" && verb == "list")
            || ["/status", "events", "offsetresets"].iter().any(|it| resource.ends_with(it))
    };
    let (kubeconfig, shipped) = (account_cut_later(t).await?, shipped()?);
    let granted = RefCell::new(BTreeSet::from_iter(shipped.iter().filter(|it| is_needed_first(it)).cloned()));
    let administrator = async {
        for _ in 0..=shipped.len() {
            let rights = granted.borrow().clone();
            grant(t, &rights).await?;
            // A new process spares the test the back-off.
            let controller =
                Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
            let named = eventually("a status to name a missing right", async || {
                let all = [t.api.list(STREAM, "").await?, t.api.list(CONSUMER, "").await?].concat();
                let statuses: String =
                    all.iter().map(|it| text(condition(it, "Ready"), "/message")).collect();
                shipped.difference(&rights).find(|right| is_named(&statuses, right)).context(statuses)
            });
            let named = named.await?.clone();
            granted.borrow_mut().insert(named);
            controller.kill().await?;
        }
        anyhow::bail!("there is no right left to grant")
    };
    let story = async {
        use_every_right(t).await?;
        eventually("every right to have been named", async || {
            let unnamed = Vec::from_iter(shipped.difference(&granted.borrow()).cloned());
            ensure!(unnamed.is_empty(), "{unnamed:?}");
            Ok(())
        })
        .await
    };
    tokio::select! {
        told = story => told,
        failed = administrator => failed,
    }
}

/// Waits for the effect of a write, as status may be Ready for a moment before that write is refused.
async fn becomes(t: &Scene, kind: Kind, pointer: &str, holds: impl Fn(&Value) -> bool) -> Result<()> {
    eventually(&format!("{pointer} of a {}", kind.1), async || {
        let all = t.api.list(kind, "").await?;
        ensure!(all.iter().any(|object| object.pointer(pointer).is_some_and(&holds)), "there are {all:?}");
        Ok(())
    })
    .await
}

async fn use_every_right(t: &Scene) -> Result<()> {
    let edit = async |spec: Value| {
        t.edit(CONSUMER, "app", spec).await?;
        t.settled("app").await
    };
    let scaled = |max: u32, port: u16| json!({"assignment": "Balanced", "autoscaling": {"minReplicas": 2, "maxReplicas": max}, "service": {"ports": [{"port": port}]}});
    t.stream("operated", json!({"rabbitmqClusterReference": {"name": "none", "connectionSecret": null}}))
        .await?;
    t.stream("orders", json!({"deletionPolicy": "delete"})).await?;
    t.ready(STREAM, "orders").await?;
    t.running("app", scaled(2, 80)).await?;
    for kind in [AUTOSCALER, SERVICE, BUDGET] {
        becomes(t, kind, "/metadata/name", |name| name == "app").await?;
    }
    t.running("other", json!({})).await?;
    edit(merged(scaled(3, 81), &json!({"podDisruptionBudget": {"maxUnavailable": 2}}))).await?;
    becomes(t, AUTOSCALER, "/spec/maxReplicas", |max| max == 3).await?;
    becomes(t, SERVICE, "/spec/ports/0/port", |port| port == 81).await?;
    becomes(t, BUDGET, "/spec/minAvailable", |min| min == 0).await?;

    // A full quota makes the dry run read the old pod, and the second in a group's queue updates its Lease.
    t.api.create(QUOTA, "full", json!({"spec": {"hard": {"pods": 5}}})).await?;
    eventually("the quota", async || {
        (t.api.get(QUOTA, "full").await?["status"]["used"]["pods"] == "5").then_some(()).context("unused")
    })
    .await?;
    for (name, image) in [("other", "unready:2"), ("app", "app:2")] {
        t.annotate(CONSUMER, name, "update-sync-group", Some("g")).await?;
        t.set_image(name, image).await?;
        t.when(CONSUMER, name, |it| {
            !condition(it, "Reconciling").is_null()
                && it["status"]["updatedReplicas"] == u8::from(name == "other")
        })
        .await?;
    }
    becomes(t, LEASE, "/metadata/ownerReferences", |members| items(members).len() == 2).await?;
    t.api.delete(QUOTA, "full").await?;
    t.api.delete(CONSUMER, "other").await?;
    t.settled("app").await?;

    // The oldest revision goes when a third is to be saved.
    t.set_image("app", "app:3").await?;
    t.settled("app").await?;

    // To be adopted, a pod must also be one that the controller may delete, which the release has shown.
    t.api.patch(POD, "app-0", json!({"metadata": {"ownerReferences": null}})).await?;
    t.pods_when("app", |pods| pods.values().all(|pod| pod["metadata"]["ownerReferences"].is_array())).await?;
    let on_lag = json!({"targetLag": 100, "minReplicas": 1, "maxReplicas": 1});
    edit(json!({"autoscaling": on_lag, "service": null, "podDisruptionBudget": {"enabled": false}})).await?;
    // The right to read nodes is never given, and the scale-in goes on without it.
    t.says(CONSUMER, "app", "Ready=True/PodsReady", "1 of 1").await?;
    for kind in [AUTOSCALER, SERVICE, BUDGET] {
        t.gone(kind, "app").await?;
    }

    t.api.create(CONFIG_MAP, "fees", json!({})).await?;
    t.consumer(
        "stateful",
        json!({"restartOn": {"configMaps": ["fees"]}, "volumeClaimTemplates": [claim_template(t)]}),
    )
    .await?;
    becomes(t, CLAIM, "/metadata/name", |name| name == "state-stateful-0").await?;
    becomes(t, CONSUMER, "/status/restartOn/0/digest", Value::is_string).await
}

async fn under_outdated_roles_it_names_what_they_lack_and_does_not_start(t: &Scene) -> Result<()> {
    let kubeconfig = account(t, &format!("https://{}:{}", t.lab.host(), t.lab.api_port)).await?;
    let complaint = async || {
        let mut controller = command(&t.lab.binaries.controller, ["--watch-namespaces", t.namespace()]);
        let output = controller.env("KUBECONFIG", kubeconfig.path()).attempt("").await?;
        ensure!(output.code == Some(1), "{output:?}");
        Ok(output.stderr)
    };
    let advice =
        format!(": apply the manifests or the chart of this version, {}\n", env!("CARGO_PKG_VERSION"));
    let lacking = async || {
        let complaint = complaint().await?;
        let listed = complaint.strip_prefix("error: the controller's roles are outdated, as it may not ");
        let listed = listed.and_then(|rest| rest.strip_suffix(&advice)).with_context(|| complaint.clone())?;
        anyhow::Ok(BTreeSet::from_iter(listed.split(", ").map(str::to_owned)))
    };
    let mut rights = shipped()?;
    assert_eq!(
        lacking().await?,
        rights.iter().map(|[_, resource, verb]| format!("{verb} {resource}")).collect()
    );

    assert!(rights.remove(&["weir.dev", "offsetresets/status", "update"].map(str::to_owned)));
    grant(t, &rights).await?;
    eventually("the role to take effect", async || {
        let lacking = lacking().await?;
        ensure!(Vec::from_iter(&lacking) == ["update offsetresets/status"], "{lacking:?}");
        Ok(())
    })
    .await
}

async fn a_watch_that_is_down_shows_in_readiness_and_in_a_metric(t: &Scene) -> Result<()> {
    let (kubeconfig, mut rights) = (account_cut_later(t).await?, shipped()?);
    assert!(rights.remove(&["", "pods", "watch"].map(str::to_owned)));
    grant(t, &rights).await?;
    let controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    let shows = async |watches_down: f64| {
        eventually("readiness and the metric", async || {
            let down = controller.metric(&["weir_controller_watches_down"]).await?;
            ensure!(down == Some(watches_down) && controller.is_ready().await == (watches_down == 0.0));
            Ok(())
        })
        .await
    };
    t.orders(json!({})).await?;
    t.consumer("app", json!({"assignment": "Balanced", "replicas": 3})).await?;
    t.says(CONSUMER, "app", "Ready=False/Forbidden", "the controller cannot watch pods").await?;
    shows(1.0).await?;
    // Each retry lists the pods, so one that goes is still replaced.
    t.pods_when("app", |pods| pods.len() == 3 && pods.values().all(is_ready)).await?;
    let deleted = t.delete_pod("app-0").await?;
    t.pods_when("app", |pods| pods.len() == 3 && pods.values().all(|pod| uid(pod) != uid(&deleted))).await?;
    assert!(controller.log().matches("a watch broke off").count() < 12, "{}", controller.log());

    grant(t, &shipped()?).await?;
    shows(0.0).await?;
    // This account may not read nodes.
    t.edit(CONSUMER, "app", json!({"replicas": 2})).await?;
    t.says(
        CONSUMER,
        "app",
        "Ready=True/PodsReady",
        "2 of 2 pods are Ready; the last scale-in ignored zones: nodes",
    )
    .await
    .map(drop)
}

async fn a_reset_names_the_right_that_it_lacks_and_then_goes_on(t: &Scene) -> Result<()> {
    let (kubeconfig, mut rights) = (account_cut_later(t).await?, shipped()?);
    assert!(rights.remove(&["weir.dev", "offsetresets", "patch"].map(str::to_owned)));
    grant(t, &rights).await?;
    let _controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    idle_consumer(t).await?;
    reset(t, "replay", eu_to(json!({"offset": 54}))).await?;
    t.says(RESET, "replay", "Reconciling=True/Forbidden", "may not add the finalizer").await?;
    assert_eq!(stored(t, &["eu"]).await?, json!([41]));

    grant(t, &shipped()?).await?;
    t.says(RESET, "replay", COMPLETE, "from 41 to 53").await?;
    assert_eq!(stored(t, &["eu"]).await?, json!([53]));
    Ok(())
}
