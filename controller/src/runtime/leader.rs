//! Leader election on a Lease.
//!
//! No two machines' clocks are compared. A follower takes over once it has itself seen the Lease stand
//! still for a whole duration; the leader stops two thirds of one after it last *began* a successful renewal.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, api::PostParams, core::ObjectMeta};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::api::describe;
use crate::cli::Options;

/// Short, so that a leader that resigns is replaced at once.
const FOLLOWER_POLL: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the leader's Lease: {0}; check --lease-namespace and the controller's roles")]
    Unusable(String),
    #[error("could not renew the leader's Lease in time; stopping, so that another replica can lead")]
    Expired,
    #[error("another replica holds the leader's Lease; stopping")]
    Taken,
}

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    duration: Duration,
    /// The Lease as we last wrote it, and when that write began.
    held: Option<(Lease, Instant)>,
}

impl Election {
    pub fn new(client: kube::Client, options: &Options) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "weir".to_owned());
        Self {
            api: Api::namespaced(client, &options.lease_namespace),
            name: options.lease_name.clone(),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            duration: options.lease_duration,
            held: None,
        }
    }

    pub async fn win(&mut self) -> Result<(), Error> {
        tracing::info!(identity = self.identity, "waiting to lead");
        let mut unchanged = None;
        loop {
            match self.contend(&mut unchanged).await {
                Ok(true) => break,
                Ok(false) => {}
                Err(kube::Error::Api(status)) if status.code == 409 => {}
                Err(kube::Error::Api(status)) if [403, 404].contains(&status.code) => {
                    return Err(Error::Unusable(status.message));
                }
                Err(error) => tracing::warn!(error = describe(&error), "cannot read the leader's Lease"),
            }
            sleep(FOLLOWER_POLL).await;
        }
        tracing::info!("leading");
        Ok(())
    }

    /// `unchanged` is the version last seen, and since when. A deleted Lease may still have a leader.
    async fn contend(&mut self, unchanged: &mut Option<(Option<String>, Instant)>) -> kube::Result<bool> {
        let lease = self.api.get_opt(&self.name).await?;
        let version = lease.as_ref().and_then(|lease| lease.metadata.resource_version.clone());
        let is_first_look = unchanged.is_none();
        let since = unchanged
            .take()
            .filter(|(seen, _)| *seen == version)
            .map_or_else(Instant::now, |(_, since)| since);
        *unchanged = Some((version, since));
        let is_free = match &lease {
            None => is_first_look || since.elapsed() >= self.duration,
            Some(lease) => {
                let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds).unwrap_or(0);
                holder(lease).is_none_or(|holder| holder == self.identity)
                    || since.elapsed() >= Duration::from_secs(seconds.unsigned_abs().into())
            }
        };
        if is_free {
            self.claim(lease).await?;
        }
        Ok(is_free)
    }

    /// Renews the Lease for as long as it can.
    pub async fn hold(&mut self) -> Error {
        while let Some((_, renewed_at)) = self.held {
            let deadline = renewed_at + self.duration * 2 / 3;
            let renewal = async {
                sleep(self.duration / 7).await;
                timeout(self.duration / 4, self.renew()).await
            };
            match timeout_at(deadline, renewal).await {
                Err(_) => return Error::Expired,
                Ok(Err(_)) => tracing::warn!("renewing the leader's Lease timed out"),
                Ok(Ok(Err(error))) => {
                    tracing::warn!(error = describe(&error), "cannot renew the leader's Lease")
                }
                Ok(Ok(Ok(()))) => {}
            }
        }
        Error::Taken
    }

    async fn renew(&mut self) -> kube::Result<()> {
        match self.claim(self.held.as_ref().map(|(lease, _)| lease.clone())).await {
            // A renewal may have landed unanswered, or someone may have edited or deleted the Lease.
            Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => {
                let lease = self.api.get_opt(&self.name).await?;
                if lease.as_ref().is_none_or(|lease| holder(lease) == Some(&self.identity)) {
                    return self.claim(lease).await;
                }
                self.held = None;
                Ok(())
            }
            renewed => renewed,
        }
    }

    /// Writes our name by compare-and-swap.
    async fn claim(&mut self, stored: Option<Lease>) -> kube::Result<()> {
        let (began, now) = (Instant::now(), Some(MicroTime(Timestamp::now())));
        let is_ours = stored.as_ref().and_then(holder) == Some(&self.identity);
        let spec = stored.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(self.duration.as_secs_f64().ceil() as i32),
            acquire_time: if is_ours { spec.acquire_time } else { now.clone() },
            renew_time: now,
            lease_transitions: Some(
                spec.lease_transitions.map_or(0, |count| count.saturating_add((!is_ours).into())),
            ),
            ..LeaseSpec::default()
        });
        let written = match stored {
            Some(lease) => {
                self.api.replace(&self.name, &PostParams::default(), &Lease { spec, ..lease }).await?
            }
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&PostParams::default(), &Lease { metadata, spec }).await?
            }
        };
        self.held = Some((written, began));
        Ok(())
    }

    /// Frees the Lease, if it is ours. If that fails, it expires.
    pub async fn resign(&mut self) {
        let free = async {
            let mut lease = self.api.get(&self.name).await?;
            if holder(&lease) == Some(&self.identity) {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.api.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            Ok::<(), kube::Error>(())
        };
        if self.held.is_some() && !matches!(timeout(self.duration / 4, free).await, Ok(Ok(()))) {
            tracing::warn!("could not hand over the leader's Lease; it will expire");
        }
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
