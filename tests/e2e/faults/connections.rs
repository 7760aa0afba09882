//! An API server or a broker that is silent, busy or slow.

use std::time::{Duration, Instant};

use weir_lab::management::Management;

use crate::{
    streams::common::proxied,
    support::{
        controller::{Controller, kubeconfig_for, through_proxy},
        prelude::*,
        proxy::Mode,
        relay::Relay,
    },
};

cases! {
    OwnController: [
        #[slow] a_long_queue_for_a_healthy_broker_is_not_blamed_on_it,
        #[slow] a_pod_is_replaced_though_every_open_connection_falls_silent,
        #[slow] refused_events_hold_up_no_pod_and_are_counted,
    ],
}

async fn a_pod_is_replaced_though_every_open_connection_falls_silent(t: &Scene) -> Result<()> {
    let relay = Relay::to(&format!("{}:{}", t.lab.host(), t.lab.api_port)).await?;
    let kubeconfig = kubeconfig_for(t, &format!("https://{}", relay.address))?;
    // The leader's own connection falls silent too. In a cluster it would be restarted if that made it stop.
    let _controller = Controller::start_with(t, |command| {
        command.arg("--lease-duration=30s").env("KUBECONFIG", kubeconfig.path())
    })?;
    t.orders(json!({"partitions": 20})).await?;
    t.running("app", json!({})).await?;

    relay.silence_open_connections();
    let began = Instant::now();
    t.successor(&t.delete_pod("app-0").await?).await?;
    println!("replaced after {:?}", began.elapsed());
    assert!((5..45).contains(&began.elapsed().as_secs()), "{:?}", began.elapsed());
    Ok(())
}

async fn refused_events_hold_up_no_pod_and_are_counted(t: &Scene) -> Result<()> {
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    proxy.set_for("/events", Mode::Hang);
    let controller = Controller::start_with(t, |command| command.env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({})).await?;
    t.running("app", json!({})).await?;
    // All that was done while the very first event was still unanswered.
    assert_eq!(proxy.count("/events"), 1);

    proxy.set_for("/events", Mode::TooManyRequests);
    t.running("second", json!({})).await?;
    eventually("a dropped event", async || {
        (controller.metric(&["weir_events_dropped_total"]).await? > Some(0.0)).then_some(()).context("none")
    })
    .await
}

/// The load of 300 vhosts at 0.3 s a call, from fewer vhosts and slower calls: each waits over 30 s for its turn.
async fn a_long_queue_for_a_healthy_broker_is_not_blamed_on_it(t: &Scene) -> Result<()> {
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    let _controller = Controller::start(t, &[])?;
    let names = Vec::from_iter((0..16).map(|index| format!("s{index}")));
    let vhost = |name: &str| Management::new(&t.lab.broker, &format!("{}-{name}", t.namespace()));
    for name in &names {
        vhost(name)?.create_vhost().await?;
        t.stream(name, merged(reference.clone(), &json!({"vhost": vhost(name)?.vhost, "partitions": 1})))
            .await?;
        t.consumer(name, json!({"superStreamReference": {"name": name}})).await?;
    }
    for name in &names {
        t.idle(name).await?;
    }
    proxy.set(Mode::Slow(Duration::from_secs(5)));
    let (calls, slowed) = (proxy.calls().len(), Timestamp::now());
    eventually("a whole round of calls", async || {
        (proxy.calls().len() > calls + 88).then_some(()).context("fewer")
    })
    .await?;
    let writes = t.writes_since(slowed)?;
    assert!(!writes.iter().any(|path| path.contains("/status")), "{writes:#?}");
    for name in &names {
        vhost(name)?.delete(&["vhosts", "%"]).await?;
    }
    Ok(())
}
