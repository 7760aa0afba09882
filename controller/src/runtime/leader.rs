//! Leader election on a Lease.
//!
//! No two machines' clocks are compared. A follower takes over once it has itself seen the Lease stand
//! still for a whole duration; the leader stops two thirds of one after it last *began* a successful renewal.

use std::time::Duration;

use k8s_openapi::{api::coordination::v1 as api, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, api::PostParams, core::ObjectMeta};
use serde_json::json;
use tokio::{
    runtime::Handle,
    task::{JoinError, JoinSet},
    time::{Instant, sleep, timeout, timeout_at},
};
use weir_shared::object::Stored;

use super::{
    errors::describe,
    fence::{Deadline, Fence},
};
use crate::{cli::Options, clock};

/// Short, so that a leader that resigns is replaced at once.
const FOLLOWER_POLL: Duration = Duration::from_millis(500);
/// However long its own duration, a live leader shows it this often.
const MAX_RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
/// A holder's duration is believed up to this many times our own.
const MAX_DURATION_RATIO: u32 = 4;

/// Its times are never parsed, as nothing rests on them.
type Lease = Stored<api::Lease>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the leader's Lease: {0}; check --lease-namespace and the controller's roles")]
    Unusable(String),
    #[error("could not renew the leader's Lease in time; stopping, so that another replica can lead")]
    Expired,
    #[error("another replica holds the leader's Lease; stopping")]
    Taken,
}

pub(crate) struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    duration: Duration,
    /// The Lease as we last wrote it.
    held: Option<Lease>,
    fence: Fence,
}

/// The Lease as a follower has seen it stand still.
struct Sighting {
    version: Option<String>,
    since: Instant,
    has_warned: bool,
}

impl Election {
    pub(crate) fn new(client: kube::Client, fence: Fence, options: &Options) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "weir".to_owned());
        Self {
            api: Api::namespaced(client, &options.lease_namespace),
            name: options.lease_name.clone(),
            identity: format!("{host}_{:016x}", fastrand::u64(..)),
            duration: options.lease_duration,
            held: None,
            fence,
        }
    }

    pub(crate) async fn win(&mut self) -> Result<(), Error> {
        tracing::info!(identity = self.identity, "waiting to lead");
        let mut sighting = None;
        loop {
            match self.contend(&mut sighting).await {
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

    async fn contend(&mut self, sighting: &mut Option<Sighting>) -> kube::Result<bool> {
        let lease = self.api.get_opt(&self.name).await?;
        let version = lease.as_ref().and_then(|lease| lease.metadata.resource_version.clone());
        sighting.take_if(|sighting| sighting.version != version);
        let sighting =
            sighting.get_or_insert_with(|| Sighting { version, since: Instant::now(), has_warned: false });
        let wait = self.wait_for(lease.as_ref());
        let is_free = sighting.since.elapsed() >= wait;
        if !is_free && sighting.since.elapsed() >= self.duration && !sighting.has_warned {
            sighting.has_warned = true;
            let (holder, wait_seconds) = (lease.as_ref().and_then(holder), wait.as_secs());
            tracing::warn!(
                holder,
                wait_seconds,
                "the leader is silent, and its Lease claims a longer duration than ours"
            );
        }
        if is_free {
            self.claim(lease).await?;
        }
        Ok(is_free)
    }

    /// How long the Lease must stand still before we take it.
    fn wait_for(&self, lease: Option<&Lease>) -> Duration {
        // It may have been deleted a moment ago, under a leader that has yet to notice.
        let Some(lease) = lease else { return self.duration };
        if holder(lease).is_none_or(|holder| holder == self.identity) {
            return Duration::ZERO;
        }
        let claimed = lease.spec["leaseDurationSeconds"].as_u64().map_or(self.duration, Duration::from_secs);
        claimed.min(self.duration * MAX_DURATION_RATIO)
    }

    /// Runs `work` for as long as the Lease can be renewed. It runs on `workers`, so that however long it computes,
    /// it delays no renewal. Dropping this future stops it.
    pub(crate) async fn hold_during(
        &mut self,
        work: impl Future<Output = ()> + Send + 'static,
        workers: &Handle,
    ) -> Result<(), Error> {
        let mut task = JoinSet::new();
        task.spawn_on(work, workers);
        tokio::select! {
            lost = self.hold() => Err(lost),
            Some(ended) = task.join_next() => match ended.map_err(JoinError::try_into_panic) {
                Err(Ok(panic)) => std::panic::resume_unwind(panic),
                _ => Ok(()),
            },
        }
    }

    async fn hold(&mut self) -> Error {
        while let Some(deadline) = self.fence.deadline() {
            let renewal = async {
                sleep(MAX_RENEWAL_INTERVAL.min(self.duration / 7)).await;
                timeout(self.duration / 4, self.renew()).await
            };
            match timeout_at(deadline.instant().into(), renewal).await {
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
        match self.claim(self.held.clone()).await {
            // A renewal may have landed unanswered, or someone may have edited or deleted the Lease.
            Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => {
                let lease = self.api.get_opt(&self.name).await?;
                if lease.as_ref().is_none_or(|lease| holder(lease) == Some(&self.identity)) {
                    return self.claim(lease).await;
                }
                self.held = None;
                self.fence.set(None);
                Ok(())
            }
            renewed => renewed,
        }
    }

    /// Writes our name by compare-and-swap.
    async fn claim(&mut self, stored: Option<Lease>) -> kube::Result<()> {
        let (deadline, now) = (Deadline::after(self.duration * 2 / 3), json!(MicroTime(clock::now())));
        let is_ours = stored.as_ref().and_then(holder) == Some(&self.identity);
        let old = stored.as_ref().map(|lease| lease.spec.clone()).unwrap_or_default();
        let transitions = old["leaseTransitions"].as_i64().map_or(0, |count| count + i64::from(!is_ours));
        let spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": self.duration.as_secs_f64().ceil() as i32,
            "acquireTime": if is_ours { &old["acquireTime"] } else { &now },
            "renewTime": now,
            "leaseTransitions": transitions.min(i32::MAX.into()),
        });
        let written = match stored {
            Some(lease) => {
                self.api
                    .replace(&self.name, &PostParams::default(), &Lease::new(lease.metadata, spec))
                    .await?
            }
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&PostParams::default(), &Lease::new(metadata, spec)).await?
            }
        };
        self.held = Some(written);
        self.fence.set(Some(deadline));
        Ok(())
    }

    /// Frees the Lease, if it is ours. If that fails, it expires.
    pub(crate) async fn resign(&mut self) {
        self.fence.set(None);
        let free = async {
            let mut lease = self.api.get(&self.name).await?;
            if holder(&lease) == Some(&self.identity) {
                lease.spec["holderIdentity"].take();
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
    lease.spec["holderIdentity"].as_str().filter(|holder| !holder.is_empty())
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use axum::http::{Request, Response};
    use clap::Parser;
    use kube::client::Body;
    use tokio::runtime::Builder;

    use super::*;

    #[tokio::test]
    async fn work_that_never_yields_does_not_cost_the_lease() {
        let echo = tower::service_fn(async |request: Request<Body>| {
            Ok::<_, Infallible>(Response::new(request.into_body()))
        });
        let (fence, options) = (Fence::default(), Options::parse_from(["weir", "--lease-duration=3s"]));
        let mut election = Election::new(kube::Client::new(echo, "ns"), fence.clone(), &options);
        election.claim(None).await.unwrap();

        let workers = Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let long_pass = async move { std::thread::sleep(options.lease_duration) };
        let ended = election.hold_during(long_pass, workers.handle()).await;
        workers.shutdown_background();
        assert!(ended.is_ok() && fence.is_open(), "{ended:?}");
    }
}
