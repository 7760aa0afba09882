//! What someone who knows kubectl expects of the plugin.

use std::{fs, process::Stdio, time::Instant};

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{
    consumers::common::images,
    support::{prelude::*, tunnel::Tunnel, user::User},
};

cases! {
    Shared: [
        it_takes_kubectls_flags_and_names,
        it_completes_after_kubectl_weir,
        version_needs_no_right_and_shows_its_own_without_a_cluster,
        a_wait_outlasts_a_lost_connection,
        a_wait_ends_where_only_a_person_can_go_on,
    ],
}

fn weir(t: &Scene, words: &str) -> tokio::process::Command {
    kubectl(["weir", "-n", t.namespace()].into_iter().chain(words.split(' ')))
}

async fn it_takes_kubectls_flags_and_names(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    let everywhere = kubectl(["weir", "status", "-A", "-o", "wide"]).run().await?;
    let words = everywhere.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_holds(&words, "NAMESPACE NAME STREAM READY STATE LAG BEHIND UPDATED MESSAGE");
    assert_holds(&words, &format!("{} app orders 1/1", t.namespace()));
    let printed = kubectl(["get", "ssc", "-o", "name", "-n", t.namespace()]).run().await?;
    let report: Value =
        serde_saphyr::from_str(&weir(t, &format!("status {} -o yaml", printed.trim())).run().await?)?;
    assert_eq!((&report["name"], &report["readyPods"]), (&json!("app"), &json!(1)));
    assert_holds(weir(t, "rollout status ssc/app --timeout=0 --request-timeout=0").run().await?, "has ended");

    let preview = weir(t, "reset-offsets ssc/app --to-time 7D --dry-run").run().await?;
    let shown: Timestamp =
        preview.split([' ', ',']).find_map(|word| word.parse().ok()).context(preview.clone())?;
    assert_eq!(Timestamp::now().duration_since(shown).as_hours(), 7 * 24, "{preview}");
    assert_holds(weir(t, "reset-offsets app --to-first --yes --timeout=0").run().await?, "Complete");

    let silent = std::net::TcpListener::bind("127.0.0.1:0")?;
    let began = Instant::now();
    let unanswered = weir(t, &format!("status --request-timeout=1 -s https://{}", silent.local_addr()?))
        .attempt("")
        .await?;
    assert!(unanswered.code == Some(1) && began.elapsed().as_secs() < 20, "{unanswered:?}");
    assert_holds(unanswered.stderr, "no answer within --request-timeout=1s");
    Ok(())
}

async fn version_needs_no_right_and_shows_its_own_without_a_cluster(t: &Scene) -> Result<()> {
    let version = env!("CARGO_PKG_VERSION");
    let own = format!("Plugin:  {version}\n");
    let tenant = User::with_role(t, "view").await?;
    assert_eq!(tenant.weir("version").run().await?, format!("{own}Cluster: {version}\n"));

    assert_eq!(weir(t, "version --client --kubeconfig=/absent").run().await?, own);
    let unreachable = weir(t, "version --server=https://127.0.0.1:1").attempt("").await?;
    assert_eq!((unreachable.code, unreachable.stdout), (Some(1), own));
    assert_holds(unreachable.stderr, "cannot reach the API server");
    Ok(())
}

async fn it_completes_after_kubectl_weir(t: &Scene) -> Result<()> {
    t.stream("orders", json!({})).await?;
    t.consumer("app", json!({})).await?;
    t.consumer("billing", json!({})).await?;
    let examples = [
        ("ro", "rollout"),
        ("rollout re", "restart resume"),
        ("reset-offsets app --to-f", "--to-first"),
        ("status -o y", "yaml"),
        ("status -n HERE ", "app billing"),
        ("rollout undo --namespace=HERE b", "billing"),
        ("finish-growth -n HERE ", "orders"),
        ("status --context nowhere ", ""),
    ];
    for (typed, expected) in examples {
        let typed = typed.replace("HERE", t.namespace());
        let answer = kubectl(["__complete", "weir"].into_iter().chain(typed.split(' '))).run().await?;
        let candidates =
            answer.lines().filter(|line| !line.starts_with(':')).filter_map(|line| line.split('\t').next());
        assert_eq!(Vec::from_iter(candidates).join(" "), expected, "{typed}");
    }
    Ok(())
}

async fn a_wait_outlasts_a_lost_connection(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 1})).await?;
    t.running("app", json!({})).await?;
    t.set_image("app", "unready:2").await?;
    t.pods_when("app", |pods| images(pods) == ["unready:2"]).await?;
    let tunnel = Tunnel::to(format!("{}:{}", t.lab.host(), t.lab.api_port)).await?;
    let (mut config, file): (Value, _) =
        (serde_json::from_slice(&fs::read(t.lab.kubeconfig())?)?, tempfile::NamedTempFile::new()?);
    config["clusters"][0]["cluster"]["proxy-url"] = json!(tunnel.url());
    fs::write(&file, config.to_string())?;

    let mut waiting = Vec::new();
    for words in ["rollout status app", "status app --watch"] {
        let mut child = weir(t, words)
            .env("KUBECONFIG", file.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next_line().await?.context("it printed nothing")?;
        waiting.push((child, lines));
    }
    tunnel.set_down(true);
    for (child, _) in &mut waiting {
        let complaint = BufReader::new(child.stderr.as_mut().unwrap()).lines().next_line().await?;
        assert_holds(complaint.unwrap_or_default(), "Still waiting, though cannot reach the API server");
    }
    t.set_state("app-0", "ready").await?;
    t.settled("app").await?;
    tunnel.set_down(false);
    for ((_, lines), words) in waiting.iter_mut().zip(["has ended", "1 of 1 pods are Ready"]) {
        while !lines.next_line().await?.context("it has given up")?.contains(words) {}
    }
    assert!(waiting[0].0.wait().await?.success());
    Ok(())
}

async fn a_wait_ends_where_only_a_person_can_go_on(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    t.stream("lost", json!({"vhost": "no such vhost"})).await?;
    let canary = json!({"startFrom": "First", "updateStrategy": {"canary": {"pods": 1}}});
    for (name, spec) in [("holder", canary), ("next", json!({"startFrom": "First"}))] {
        t.running(name, spec).await?;
        t.annotate(CONSUMER, name, "update-sync-group", Some("group")).await?;
    }
    t.set_image("holder", "app:2").await?;
    t.says(CONSUMER, "holder", "Reconciling=True/CanaryHolding", "").await?;
    t.set_image("next", "app:2").await?;
    t.consumer("none", json!({"assignment": "Balanced", "replicas": 0, "startFrom": "First"})).await?;
    t.consumer("streamless", json!({"superStreamReference": {"name": "typo"}})).await?;
    t.consumer("blocked", json!({"superStreamReference": {"name": "lost"}})).await?;
    let causes = [
        ("holder", "`kubectl weir rollout promote holder`"),
        ("next", "holder holds the turn of its update group"),
        ("none", "replicas is 0"),
        ("streamless", "SuperStreamNotFound"),
        ("blocked", "SuperStream lost is not Ready, VhostNotFound"),
    ];
    let waits = causes.map(async |(name, cause)| {
        let output = weir(t, &format!("rollout status {name} --timeout=100s")).attempt("").await?;
        let is_right = output.stderr.contains("waits for a person") && output.stderr.contains(cause);
        ensure!(output.code == Some(1) && is_right, "{name}: {output:?}");
        Ok(())
    });
    futures::future::try_join_all(waits).await?;
    for words in ["rollout promote holder", "rollout status holder", "rollout status next"] {
        weir(t, words).run().await?;
    }
    Ok(())
}
