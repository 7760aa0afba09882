//! Deals one fault to its victim.

use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::{
    consumer::{Consumer, Habit},
    faults::Fault,
    growth, letters, offsets, outages, releases,
    stage::Stage,
};
use weir_lab::{
    api::POD,
    container::Container::{Program, Sidecar},
    environment::install,
};

/// Returns once Weir and the consumers have recovered from it.
pub(crate) async fn deal(stage: &Stage, fault: Fault, victim: &Consumer, rng: &mut Rng) -> Result<()> {
    let (t, name, broker) = (&stage.t, &victim.name(), stage.broker_nodes());
    let pod = rng.choice(t.pods(name).await?.into_values()).context("there is no pod")?;
    // Some outages end before any client has given up, and some after.
    let (node, span) = (&broker[rng.usize(..broker.len())..][..1], Duration::from_secs(rng.u64(3..25)));
    let a_while = async {
        tokio::time::sleep(span).await;
        Ok(())
    };
    let restart =
        async |parts: &[String]| outages::interrupt(t, parts, ["kill", "start"], async { Ok(()) }).await;
    match fault {
        Fault::GoodRelease => releases::good(stage, victim).await?,
        Fault::BadRelease => releases::bad(stage, victim).await?,
        Fault::Canary => releases::canary(stage, victim).await?,
        Fault::Rollback => releases::rollback(stage, victim).await?,
        Fault::RotateSecret => releases::rotate_secret(stage).await?,
        Fault::Rename => releases::rename(stage, victim).await?,
        Fault::Evict => outages::evict(t, &pod).await?,
        Fault::KillConsumer => outages::kill(t, &pod, Program).await?,
        Fault::KillSidecar => outages::kill(t, &pod, Sidecar).await?,
        Fault::HangHandler => outages::hang(t, name, &pod).await?,
        Fault::PauseHandler => outages::pause(&pod, a_while).await?,
        Fault::HandlerOutage => victim.with_habit(Habit::Fail, "", a_while).await?,
        Fault::RejectAndRedrive => letters::reject(stage, victim).await?,
        Fault::SilenceConsumer => outages::silence(&pod, stage.recovered()).await?,
        Fault::SkipPoison => offsets::skip_poison(stage).await?,
        Fault::Replay => offsets::replay(stage, name).await?,
        Fault::CutOffDuringReset => offsets::replay_without_the_leader(stage, name).await?,
        Fault::ReplicaCatchesUp => offsets::replay_beside_a_new_replica(stage, name).await?,
        Fault::CutOffDuringGrowth => growth::ordered_without_the_leader(stage).await?,
        Fault::GrowUnderAuto => growth::auto(stage).await?,
        Fault::KillBrokerNode => outages::interrupt(t, node, ["kill", "start"], a_while).await?,
        Fault::PauseBrokerNode => outages::interrupt(t, node, ["pause", "resume"], a_while).await?,
        Fault::CutOffBrokerNode => outages::interrupt(t, node, ["cut-off", "reconnect"], a_while).await?,
        Fault::RestartBroker => restart(&broker).await?,
        Fault::RestartApiServer => restart(&["apiserver".to_owned()]).await?,
        Fault::RotateCertificate => install::issue_certificate(&[]).await?,
        Fault::KillWebhook => {
            let webhooks =
                t.api.within(install::NAMESPACE).list(POD, "app.kubernetes.io/name=weir-webhook").await?;
            outages::kill(t, &rng.choice(webhooks).context("there is no webhook")?, Program).await?
        }
        // A leader at rest has nothing to get wrong, so each of these meets a release.
        Fault::KillLeader => {
            releases::good(stage, victim).await?;
            outages::kill(t, &outages::leader(t).await?, Program).await?
        }
        Fault::FreezeLeader => {
            releases::good(stage, victim).await?;
            outages::freeze_leader(t).await?
        }
        Fault::SilenceLeader => {
            releases::good(stage, victim).await?;
            outages::silence(&outages::leader(t).await?, stage.recovered()).await?
        }
    }
    stage.recovered().await
}
