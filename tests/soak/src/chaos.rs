//! Deals one fault to a victim that is chosen by chance.

use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::{
    faults::Fault,
    offsets, outages, releases,
    stage::{CONSUMERS, Stage, are_pods_told_apart},
};
use weir_lab::{api::POD, environment::install};

/// Returns once Weir and the consumers have recovered from it.
pub(crate) async fn deal(stage: &Stage, fault: Fault, rng: &mut Rng) -> Result<()> {
    let is_fit = |consumer: &&str| fault != Fault::HangHandler || are_pods_told_apart(consumer);
    let fit = Vec::from_iter(CONSUMERS.into_iter().filter(is_fit));
    let (t, consumer) = (&stage.t, rng.choice(fit).context("there is no consumer")?);
    let pod = rng.choice(t.pods(consumer).await?.into_values()).context("there is no pod")?;
    let broker = match t.lab.broker.nodes.len() {
        0 => vec!["broker".to_owned()],
        count => (0..count).map(|index| format!("broker-{index}")).collect(),
    };
    // Some outages end before any client has given up on the node, and some after.
    let (node, span) = (&broker[rng.usize(..broker.len())..][..1], Duration::from_secs(rng.u64(3..25)));
    match fault {
        Fault::GoodRelease => releases::good(stage, rng.bool()).await?,
        Fault::BadRelease => releases::bad(stage, consumer).await?,
        Fault::Canary => releases::canary(stage, consumer).await?,
        Fault::Rollback => releases::rollback(stage, consumer).await?,
        Fault::RotateSecret => releases::rotate_secret(stage).await?,
        Fault::Evict => outages::evict(t, &pod).await?,
        Fault::KillConsumer => outages::kill(t, &pod).await?,
        Fault::HangHandler => outages::hang(t, &pod).await?,
        Fault::SilenceConsumer => outages::silence(&pod, outages::restarted(t, &pod)).await?,
        Fault::SkipPoison => offsets::skip_poison(stage).await?,
        Fault::Replay => offsets::replay(stage, consumer).await?,
        Fault::Grow => offsets::grow(stage).await?,
        Fault::KillBrokerNode => outages::interrupt(t, node, ["kill", "start"], span).await?,
        Fault::PauseBrokerNode => outages::interrupt(t, node, ["pause", "resume"], span).await?,
        Fault::CutOffBrokerNode => outages::interrupt(t, node, ["cut-off", "reconnect"], span).await?,
        Fault::RestartBroker => outages::interrupt(t, &broker, ["kill", "start"], Duration::ZERO).await?,
        Fault::RestartApiServer => {
            outages::interrupt(t, &["apiserver".to_owned()], ["kill", "start"], Duration::ZERO).await?
        }
        Fault::RotateCertificate => install::issue_certificate(&[]).await?,
        Fault::KillWebhook => {
            let webhooks =
                t.api.within(install::NAMESPACE).list(POD, "app.kubernetes.io/name=weir-webhook").await?;
            outages::kill(t, &rng.choice(webhooks).context("there is no webhook")?).await?
        }
        // A leader at rest has nothing to get wrong, so each of these meets a release.
        Fault::KillLeader => {
            releases::good(stage, false).await?;
            outages::kill(t, &outages::leader(t).await?).await?
        }
        Fault::FreezeLeader => {
            releases::good(stage, false).await?;
            outages::freeze_leader(t).await?
        }
        Fault::SilenceLeader => {
            releases::good(stage, false).await?;
            outages::silence(&outages::leader(t).await?, stage.recovered()).await?
        }
    }
    stage.recovered().await
}
