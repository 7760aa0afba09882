//! Brings a request to the sidecar that reads its partition. Under Balanced only the sidecars know which one that is.

use std::collections::HashMap;

use anyhow::{Context, Result};
use weir_shared::sidecar::dialogue::{ASK, Reply, Request};

use super::{
    exec::Dialogue,
    target::{SidecarPod, Target},
};

pub(super) struct Couriers<'a> {
    target: &'a Target<'a>,
    pods: Vec<SidecarPod>,
    /// By the pod's uid.
    open: HashMap<String, Dialogue>,
}

impl<'a> Couriers<'a> {
    pub(super) fn new(target: &'a Target<'a>, pods: Vec<SidecarPod>) -> Self {
        Self { target, pods, open: HashMap::new() }
    }

    pub(super) async fn refresh(&mut self) -> Result<()> {
        self.pods = self.target.sidecars().await?;
        self.open.retain(|uid, _| self.pods.iter().any(|pod| pod.uid == *uid));
        Ok(())
    }

    /// Asks each pod that may read the partition, until one does. `request` is told whether the pod is the first.
    ///
    /// After an error, the request may have been carried out or not.
    pub(super) async fn ask(&mut self, partition: &str, request: impl Fn(bool) -> Request) -> Result<Reply> {
        let mut unreachable = None;
        for (index, pod) in self.pods.iter().filter(|pod| pod.may_read(partition)).enumerate() {
            let opened = match self.open.remove(&pod.uid) {
                Some(dialogue) => Ok(dialogue),
                None => Dialogue::open(self.target.cluster, &pod.name, ASK, self.target.patience()).await,
            };
            let Ok(mut dialogue) = opened.map_err(|error| unreachable = Some(error)) else { continue };
            dialogue.say(&request(index == 0)).await?;
            let reply = dialogue.hear().await?.context("the sidecar gives no reply")?;
            self.open.insert(pod.uid.clone(), dialogue);
            if reply != Reply::NotHere {
                return Ok(reply);
            }
        }
        unreachable.map_or(Ok(Reply::NotHere), Err)
    }
}
