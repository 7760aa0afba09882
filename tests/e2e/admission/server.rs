//! The webhook as a server, given what no API server would send.

use std::{cell::Cell, time::Duration};

use axum::body::Bytes;
use futures::{StreamExt, future::join_all, stream};
use tokio::{io::AsyncReadExt, net::TcpStream, time::timeout};
use weir_lab::environment::install::{self, is_admitting};

use super::webhook::{Webhook, good_review, review};
use crate::support::prelude::*;

cases! {
    Shared: [
        a_bad_request_gets_a_clear_refusal,
        stalled_clients_are_dropped_and_hold_up_nobody,
        it_counts_requests_and_logs_no_values,
        it_stays_small_in_ordinary_use,
        it_drains_before_it_stops,
    ],
    Alone: [#[slow] #[real] restarting_its_deployment_fails_no_apply],
}

async fn a_bad_request_gets_a_clear_refusal(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &[]).await?;
    let post = |body: String| webhook.post("/validate").header("content-type", "application/json").body(body);
    let without = |pointer: &str| {
        let mut review = good_review();
        review.pointer_mut(pointer).unwrap().take();
        review.to_string()
    };
    let with_spec = |spec: String| review(STREAM, json!("SPEC")).to_string().replace("\"SPEC\"", &spec);
    let announced_as_large = post(String::new())
        .header("content-length", 8 << 20)
        .body(reqwest::Body::wrap_stream(stream::pending::<Result<Bytes>>()));
    let requests = [
        (webhook.post("/validate").body(good_review().to_string()), 415, "must be application/json"),
        (announced_as_large, 413, "over the limit of 7 MiB"),
        (post("{".to_owned()), 400, "not an admission.k8s.io/v1 AdmissionReview: EOF"),
        (post("{}".to_owned()), 400, "missing field `apiVersion`"),
        (post("[".repeat(1 << 20)), 400, "not an admission.k8s.io/v1"),
        (post(without("/request/uid")), 400, "a value of the wrong type"),
        (post(without("/request/object")), 400, "has no object"),
        (post(good_review().to_string().replace("CREATE", "UPDATE")), 400, "has no oldObject"),
        (post(review(POD, json!({})).to_string()), 200, "is not Weir's"),
        (
            post(with_spec(format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)))),
            200,
            "nested more than 64 levels",
        ),
        (post(with_spec(format!("[{}0]", "0,".repeat(3_000_000)))), 200, "at most 200000 are read"),
    ];
    for (request, status, words) in requests {
        let response = request.send().await?;
        assert_eq!(response.status(), status, "{words}");
        let text = response.text().await?;
        assert_holds(&text, words);
        assert!(
            status != 200 || (text.contains("\"allowed\":false") && text.contains("\"uid\":\"u-1\"")),
            "{text}"
        );
    }

    // Bodies that never end, and announce no length, are cut off while still being sent.
    let endless = || {
        reqwest::Body::wrap_stream(
            stream::repeat(Bytes::from(vec![b' '; 1 << 16])).take(4096).map(anyhow::Ok),
        )
    };
    for sent in join_all((0..24).map(|_| post(String::new()).body(endless()).send())).await {
        assert!(sent.is_err() || [408, 413].contains(&sent.unwrap().status().as_u16()));
    }
    assert!(webhook.memory("VmHWM")? < 128.0, "{} MiB", webhook.memory("VmHWM")?);

    let padded = merged(
        good_review(),
        &json!({"request": {"object": {"metadata": {"annotations": {"a": "x".repeat(6 << 20)}}}}}),
    );
    assert_eq!(webhook.ask("/validate", &padded).await?["allowed"], true);
    Ok(())
}

async fn stalled_clients_are_dropped_and_hold_up_nobody(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &[]).await?;
    let mut in_handshake = Vec::new();
    for _ in 0..100 {
        in_handshake.push(TcpStream::connect(("127.0.0.1", webhook.port)).await?);
    }
    let half_a_body =
        || reqwest::Body::wrap_stream(stream::iter([anyhow::Ok(Bytes::from("{"))]).chain(stream::pending()));
    let in_body = (0..20).map(|_| {
        tokio::spawn(
            webhook.post("/mutate").header("content-type", "application/json").body(half_a_body()).send(),
        )
    });
    let in_body: Vec<_> = in_body.collect();

    assert_eq!(webhook.ask("/mutate", &good_review()).await?["allowed"], true);
    assert!(in_body.iter().all(|request| !request.is_finished()), "the good client had to wait for them");
    for request in in_body {
        assert_holds(request.await??.text().await?, "not read within 5 s");
    }
    for mut socket in in_handshake {
        assert_eq!(timeout(Duration::from_secs(30), socket.read(&mut [0; 1])).await??, 0);
    }
    Ok(())
}

async fn it_counts_requests_and_logs_no_values(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &["--log-format=json", "--log-level=debug"]).await?;
    let leaky =
        json!({"consumerPodSpec": {"default": {"containers": [{"name": "HUNTER2", "env": "HUNTER2"}]}}});
    assert_holds(webhook.ask("/validate", &review(CONSUMER, leaky)).await?.to_string(), "HUNTER2");
    webhook.post("/validate").json(&json!({"apiVersion": "", "request": "HUNTER2"})).send().await?;
    webhook.ask("/mutate", &good_review()).await?;

    let series = [
        r#"{step="validate",kind="SuperStreamConsumer",operation="CREATE",verdict="denied"}"#,
        r#"{step="mutate",kind="SuperStreamConsumer",operation="CREATE",verdict="allowed"}"#,
        r#"verdict="refused""#,
        r#"weir_webhook_request_duration_seconds_count{step="mutate"}"#,
    ];
    for series in series {
        assert_eq!(webhook.metric(&[series]).await?, Some(1.0), "{series}");
    }
    let lines: Vec<Value> = webhook.log().lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let denial = lines.iter().find(|line| line["message"] == "denied").context("the denial is not logged")?;
    assert_holds(text(denial, "/fields"), "spec.consumerPodSpec.default.containers[0].env");
    assert!(!webhook.log().contains("HUNTER2"), "{}", webhook.log());
    Ok(())
}

async fn it_stays_small_in_ordinary_use(t: &Scene) -> Result<()> {
    let (webhook, review) = (Webhook::start(t, &[]).await?, good_review());
    for _ in 0..20 {
        futures::future::try_join_all(
            ["/mutate", "/validate"].repeat(4).into_iter().map(|path| webhook.ask(path, &review)),
        )
        .await?;
    }
    // A debug build's code alone is larger than the release's whole, which `cargo bench` measures.
    assert!(webhook.memory("RssAnon")? < 8.0, "{} MiB", webhook.memory("RssAnon")?);
    Ok(())
}

async fn it_drains_before_it_stops(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &["--shutdown-delay=10s"]).await?;
    let while_draining = async {
        eventually("readiness to fail", async || webhook.probe("/readyz").await.err().context("it is ready"))
            .await?;
        let response = webhook.post("/mutate").json(&good_review()).send().await?;
        assert_eq!((response.status().as_u16(), response.headers()["connection"].to_str()?), (200, "close"));
        Ok(())
    };
    tokio::try_join!(webhook.processes.terminate("webhook"), while_draining).map(drop)
}

async fn restarting_its_deployment_fails_no_apply(t: &Scene) -> Result<()> {
    let (is_done, applies) = (Cell::new(false), Cell::new(0));
    let apply_without_pause = async || {
        while !is_done.get() {
            ensure!(is_admitting(&t.api).await?);
            applies.set(applies.get() + 1);
        }
        Ok(())
    };
    let restart = async {
        let (system, selector) = (t.api.within(install::NAMESPACE), "app.kubernetes.io/name=weir-webhook");
        let before = system.list(POD, selector).await?;
        kubectl(["--namespace", install::NAMESPACE, "rollout", "restart", "deployment/weir-webhook"])
            .run()
            .await?;
        for pod in before {
            eventually("the old pods to go", async || {
                (!system.exists(POD, name(&pod)).await?).then_some(()).context("one remains")
            })
            .await?;
        }
        is_done.set(true);
        Ok(())
    };
    tokio::try_join!(apply_without_pause(), apply_without_pause(), restart)?;
    assert!(applies.get() > 100);
    Ok(())
}
