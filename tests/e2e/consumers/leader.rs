//! Two controllers, of which one acts.

use weir_lab::environment::install::{self, create_free_lease};

use super::common::images;
use crate::support::{
    controller::{Controller, through_proxy},
    prelude::*,
    proxy::Mode,
};

cases! {
    OwnController: [
        a_leader_that_is_cut_off_stops_before_another_starts,
        a_leader_that_is_asked_to_stop_hands_over_at_once,
        a_leader_that_was_frozen_writes_nothing_when_it_wakes,
        a_deleted_lease_gives_no_second_leader,
        a_dead_holder_is_not_believed_for_a_day,
    ],
}

async fn a_leader_that_is_cut_off_stops_before_another_starts(t: &Scene) -> Result<()> {
    let flags = ["--lease-name", t.namespace(), "--lease-duration=9s"];
    create_free_lease(t.namespace())?;
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let first =
        Controller::start_with(t, |command| command.args(flags).env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({})).await?;
    let second = Controller::start(t, &flags)?;
    second.logs("waiting to lead").await?;
    t.running("app", json!({})).await?;
    assert_eq!(
        (first.metric(&["weir_controller_leader"]).await?, second.metric(&["weir_controller_leader"]).await?),
        (Some(1.0), Some(0.0))
    );

    proxy.set(Mode::Hang);
    second.logs("leading").await?;
    assert!(!first.is_running());
    assert_holds(first.log(), "error: could not renew the leader's Lease in time");
    t.successor(&t.delete_pod("app-0").await?).await.map(drop)
}

async fn a_leader_that_is_asked_to_stop_hands_over_at_once(t: &Scene) -> Result<()> {
    // Far longer than the test waits, so only a handover can end it.
    let flags = ["--lease-name", t.namespace(), "--lease-duration=1h"];
    create_free_lease(t.namespace())?;
    let first = Controller::start(t, &flags)?;
    first.logs("leading").await?;
    let second = Controller::start(t, &flags)?;
    second.logs("waiting to lead").await?;
    first.terminate().await?;
    t.orders(json!({})).await?;
    assert_holds(second.log(), "leading");
    Ok(())
}

async fn a_leader_that_was_frozen_writes_nothing_when_it_wakes(t: &Scene) -> Result<()> {
    let flags = ["--lease-name", t.namespace(), "--lease-duration=9s"];
    create_free_lease(t.namespace())?;
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let first =
        Controller::start_with(t, |command| command.args(flags).env("KUBECONFIG", kubeconfig.path()))?;
    t.orders(json!({})).await?;
    t.running("app", json!({})).await?;
    t.idle("app").await?;

    // It is frozen between the record of a stop and the stop, and the answer to the record waits for it.
    let (record, before) = ("PUT /apis/weir.dev", proxy.count("PUT /apis/weir.dev"));
    proxy.set_for(record, Mode::Delay);
    t.set_image("app", "app:2").await?;
    eventually("the record", async || (proxy.count(record) > before).then_some(()).context("none")).await?;
    first.set_frozen(true);
    proxy.set(Mode::Pass);
    let _second = Controller::start(t, &flags)?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);

    let calls = proxy.calls().len();
    first.set_frozen(false);
    eventually("it to stop", async || (!first.is_running()).then_some(()).context("it runs")).await?;
    let is_aside =
        |call: &String| ["GET ", "/weir-system/", "/events"].iter().any(|words| call.contains(words));
    assert!(proxy.calls()[calls..].iter().all(is_aside), "{:#?}", &proxy.calls()[calls..]);
    Ok(())
}

async fn a_deleted_lease_gives_no_second_leader(t: &Scene) -> Result<()> {
    let flags = ["--lease-name", t.namespace(), "--lease-duration=9s"];
    create_free_lease(t.namespace())?;
    let (proxy, kubeconfig) = through_proxy(t, None).await?;
    let first =
        Controller::start_with(t, |command| command.args(flags).env("KUBECONFIG", kubeconfig.path()))?;
    first.logs("leading").await?;
    // The first cannot learn that its Lease is gone, and leads until its deadline.
    proxy.set_for("/weir-system/", Mode::Hang);
    t.api.within(install::NAMESPACE).delete(LEASE, t.namespace()).await?;
    let second = Controller::start(t, &flags)?;
    second.logs("leading").await?;
    assert!(!first.is_running());
    Ok(())
}

async fn a_dead_holder_is_not_believed_for_a_day(t: &Scene) -> Result<()> {
    let spec = json!({"holderIdentity": "dead", "leaseDurationSeconds": 86_400, "renewTime": "9999-12-31T23:59:59.000000Z"});
    t.api.within(install::NAMESPACE).create(LEASE, t.namespace(), json!({"spec": spec})).await?;
    let controller = Controller::start(t, &["--lease-name", t.namespace(), "--lease-duration=4s"])?;
    controller.logs("the leader is silent, and its Lease claims a longer duration than ours").await?;
    controller.logs("leading").await
}
