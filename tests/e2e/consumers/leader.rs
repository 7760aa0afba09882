//! Two controllers, of which one acts.

use crate::support::{
    controller::{Controller, through_proxy},
    prelude::*,
    proxy::Mode,
};

cases! {
    OwnController: [a_leader_that_is_cut_off_stops_before_another_starts, a_leader_that_is_asked_to_stop_hands_over_at_once],
}

async fn a_leader_that_is_cut_off_stops_before_another_starts(t: &Scene) -> Result<()> {
    let flags = ["--lease-name", t.namespace(), "--lease-duration=9s"];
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
    let first = Controller::start(t, &flags)?;
    first.logs("leading").await?;
    let second = Controller::start(t, &flags)?;
    second.logs("waiting to lead").await?;
    first.terminate().await?;
    t.orders(json!({})).await?;
    assert_holds(second.log(), "leading");
    Ok(())
}
