//! `kubectl weir adopt`, beside a stand-in for the topology operator that keeps running.

use tempfile::NamedTempFile;
use tokio::process::Command;
use weir_lab::environment::install::{objects, write_kubeconfig};

use super::common::{assert_messages_kept, fill, queues, secret, warnings};
use crate::support::{
    prelude::*,
    proxy::Proxy,
    topology_operator::{CHILDREN, QUEUE, THEIRS, beside},
    user::User,
};

cases! {
    Shared: [
        it_keeps_every_message_and_leaves_other_streams_to_the_operator,
        #[slow] killed_after_each_write_it_keeps_every_message,
        it_asks_first_and_stops_at_the_first_error,
        adopting_nothing_raises_a_warning,
    ],
}

/// The operator's SuperStream, with the `spec.name` that it ignores.
fn their_spec(t: &Scene) -> Value {
    let reference = json!({"connectionSecret": {"name": "broker"}});
    json!({"spec": {"name": "ignored", "vhost": t.broker.vhost, "routingKeys": ["eu", "us"], "rabbitmqClusterReference": reference}})
}

/// Has the operator make a super stream, and publishes 100 messages to it.
async fn theirs(t: &Scene, stream: &str) -> Result<()> {
    theirs_with(t, stream, their_spec(t)).await
}

async fn theirs_with(t: &Scene, stream: &str, spec: Value) -> Result<()> {
    t.api.create(THEIRS, stream, spec).await?;
    eventually("the operator", async || {
        ensure!(finalized(t, stream).await? == 5);
        Ok(())
    })
    .await?;
    fill(&t.broker, stream, 100).await
}

/// How many of its children would delete their part of the broker.
async fn finalized(t: &Scene, stream: &str) -> Result<usize> {
    let mut count = 0;
    for kind in CHILDREN {
        let is_armed = |it: &&Value| {
            it["metadata"]["ownerReferences"][0]["name"] == stream && it["metadata"]["finalizers"].is_array()
        };
        count += t.api.list(kind, "").await?.iter().filter(is_armed).count();
    }
    Ok(count)
}

fn adopt(t: &Scene, words: &str) -> Command {
    let mut adopt = command(&t.lab.binaries.plugin, ["adopt", "-n", t.namespace()]);
    adopt.args(words.split(' '));
    adopt
}

async fn it_keeps_every_message_and_leaves_other_streams_to_the_operator(t: &Scene) -> Result<()> {
    beside(t, async {
        // This Queue is older than its SuperStream, so it gets an owner and no label.
        let by_hand = json!({"spec": {"name": "orders-eu"}});
        t.api.create(QUEUE, "orders-partition-0", by_hand.clone()).await?;
        tokio::try_join!(theirs(t, "orders"), theirs(t, "orders-old"))?;

        let output = adopt(t, "orders --yes").attempt("").await?;
        ensure!(output.code == Some(0), "{output:?}");
        assert_holds(&output.stderr, "their manifests in Git: Queue orders-partition-0.");
        assert!(!t.api.exists(THEIRS, "orders").await? && !t.api.exists(QUEUE, "orders-partition-0").await?);
        assert_messages_kept(&t.broker, "orders", 100).await?;

        // Git applies the old manifests again and again, and never prunes them.
        t.api.create(THEIRS, "orders", their_spec(t)).await?;
        assert_eq!(adopt(t, "orders --yes").run().await?, output.stdout);
        t.api.create(THEIRS, "orders", their_spec(t)).await?;
        let denial = t.api.create(QUEUE, "orders-partition-0", by_hand).await.unwrap_err();
        assert_holds(format!("{denial:#}"), "Weir has adopted the super stream orders");
        // Meanwhile the operator serves others, and the same deletion costs a stream that was not adopted its messages.
        theirs(t, "orders-new").await?;
        assert_eq!(finalized(t, "orders").await?, 0);
        // The lab's cache of the cluster's kinds may be older than the operator's, and the word would then mean Weir's.
        let cache = tempfile::tempdir()?;
        let mut delete = kubectl(["delete", "superstream", "orders-old", "orders-new", "-n", t.namespace()]);
        delete.env("KUBECACHEDIR", cache.path()).run().await?;
        eventually("the others to be deleted", async || {
            let left = queues(&t.broker).await?;
            ensure!(left == ["orders-eu", "orders-us"], "{left:?}");
            Ok(())
        })
        .await?;

        // What it printed is the manifest as it stands, and then the last step.
        let before = t.ready(STREAM, "orders").await?;
        assert_eq!(objects(&output.stdout)?[0]["spec"], before["spec"]);
        kubectl(["apply", "--server-side", "--filename=-"]).feed(&output.stdout).await?;
        let last_step = output.stderr.split_once("first:").context("no last step")?.1;
        assert_eq!(command("sh", ["-c", last_step]).run().await?.matches(" deleted").count(), 3);
        assert_eq!(before["status"]["ownership"], "Claimed");
        assert!(before["status"]["recreations"].is_null() && warnings(t, "orders").await?.is_empty());
        assert_messages_kept(&t.broker, "orders", 100).await
    })
    .await
}

async fn killed_after_each_write_it_keeps_every_message(t: &Scene) -> Result<()> {
    beside(t, async {
        let numbered = merged(their_spec(t), &json!({"spec": {"routingKeys": null, "partitions": 2}}));
        theirs_with(t, "orders", numbered).await?;
        let (fuse, kubeconfig) = (Fuse::default(), NamedTempFile::new()?);
        let direct: Value = serde_json::from_slice(&std::fs::read(t.lab.kubeconfig())?)?;
        let (server, authority) =
            (text(&direct, "/clusters/0/cluster/server"), std::fs::read(t.lab.certificate().0)?);
        let proxy = Proxy::to(server, &authority, Some(fuse.clone())).await?;
        proxy.log_in_with(text(&direct, "/users/0/user/token"));
        write_kubeconfig(&t.lab, kubeconfig.path(), &proxy.url, "")?;

        let mut deaths = 0;
        let manifest = loop {
            let mut run = adopt(t, "orders --yes");
            tokio::select! {
                manifest = run.env("KUBECONFIG", kubeconfig.path()).run() => break manifest?,
                () = fuse.blown() => deaths += 1,
            }
            fuse.reset();
            ensure!(deaths < 20, "it makes no headway");
        };
        // Weir's SuperStream, the policy and its binding, five children, and the deletion.
        assert_eq!(deaths, 9);
        assert_eq!(objects(&manifest)?[0]["spec"]["partitions"], 2);
        assert!(t.api.list(QUEUE, "").await?.is_empty());
        assert_messages_kept(&t.broker, "orders", 100).await
    })
    .await
}

async fn it_asks_first_and_stops_at_the_first_error(t: &Scene) -> Result<()> {
    beside(t, async {
        theirs(t, "orders").await?;
        let refusal = async |mut run: Command| {
            let output = run.attempt("").await?;
            ensure!(output.code == Some(1) && output.stdout.is_empty(), "{output:?}");
            Ok(output.stderr)
        };
        let editor = User::with_role(t, "edit").await?;
        let lacking = refusal(editor.weir("adopt orders --yes")).await?;
        assert_holds(&lacking, "nothing was changed, as you may not get, delete superstreams.rabbitmq.com;");
        assert_holds(&lacking, "get, create validatingadmissionpolicies.admissionregistration.k8s.io");
        assert_holds(
            refusal(adopt(t, "order --yes")).await?,
            "has no SuperStream order of the topology operator's",
        );
        assert_holds(refusal(adopt(t, "orders")).await?, "there is no terminal to ask on");
        let plan = adopt(t, "orders --dry-run").attempt("").await?;
        assert_eq!(plan.code, Some(0));
        assert_holds(plan.stderr, "3. Remove the finalizers of the 5 resources");
        let line = format!("kubectl weir adopt orders -n {}", t.namespace());
        let declined = command("script", ["--quiet", "--return", "--command", &line, "/dev/null"])
            .env("TERM", "xterm")
            .attempt("n\n")
            .await?;
        assert_holds(&declined.stdout, "adopted orders-eu, orders-us");
        assert_holds(&declined.stdout, "nothing was changed");
        assert!(!t.api.exists(STREAM, "orders").await?);

        // Somebody has applied the old manifest as Weir's, with its spec.name.
        t.stream("orders", json!({"adopt": true, "name": "ignored"})).await?;
        assert_holds(refusal(adopt(t, "orders --yes")).await?, "already, which does not adopt orders");
        t.api.delete(STREAM, "orders").await?;

        // Weir cannot log in.
        let reference = secret(t, "wrong", &t.lab.broker.url(), "guest", "wrong").await?;
        t.edit(THEIRS, "orders", reference).await?;
        assert_holds(
            refusal(adopt(t, "orders --yes")).await?,
            "stopped before deleting anything: Weir's SuperStream is stalled, Unauthorized",
        );
        assert!(t.api.exists(THEIRS, "orders").await? && finalized(t, "orders").await? == 5);
        assert_messages_kept(&t.broker, "orders", 100).await?;

        // The operator must let go of its finalizers, or the namespace could never be deleted.
        t.api.delete(STREAM, "orders").await?;
        t.api.delete(THEIRS, "orders").await?;
        for kind in CHILDREN {
            for child in t.api.list(kind, "").await? {
                drop(t.api.delete(kind, name(&child)).await);
                t.gone(kind, name(&child)).await?;
            }
        }
        Ok(())
    })
    .await
}

async fn adopting_nothing_raises_a_warning(t: &Scene) -> Result<()> {
    t.orders(json!({"adopt": true, "name": "leftover"})).await?;
    t.announces(
        "orders",
        "Warning/NothingToAdopt",
        "has no super stream leftover, so Weir makes a new, empty one",
    )
    .await?;
    t.api.delete(STREAM, "orders").await?;
    for (name, spec) in [("found", json!({"adopt": true, "name": "leftover"})), ("plain", json!({}))] {
        t.stream(name, spec).await?;
        t.announces(name, "Normal/Confirmed", "").await?;
        assert_eq!(t.occurrences(name, "NothingToAdopt").await?, 0);
    }
    Ok(())
}
