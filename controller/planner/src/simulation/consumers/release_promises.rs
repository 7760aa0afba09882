//! What the guards of a release promise: progress, a canary, a pause and a rollback.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::ConditionType::Ready,
    consumer::{CanaryPods, SuperStreamConsumerStatus, Template, UpdateProgress, WaitForProgress},
    stream::Topology,
};

use super::{
    request::{Change, Request},
    tally::Tally,
    tenant::{Running, Tenant, image_for},
    world::World,
};
use crate::{
    consumer::writes::StopCause,
    simulation::checked::{Checked, require},
};

struct Case<'a> {
    tenant: &'a Tenant,
    topology: &'a Topology,
    decided_at: Timestamp,
}

pub(crate) fn check(World { tenants, topology, tally, .. }: &mut World, request: &Request) -> Checked {
    let (tenant, decided_at) = (&tenants[request.tenant], request.decided_at.0);
    let Some(topology) = topology.as_deref().filter(|_| tenant.consumer().strategy.rolls()) else {
        return Ok(());
    };
    let case = Case { tenant, topology, decided_at };
    match &request.change {
        Change::Start { running, .. } => case.start(running, tally),
        Change::Stop { uid, cause: cause @ (StopCause::Outdated(_) | StopCause::Renewal(_)) } => {
            let running =
                tenant.pods.iter().find(|it| it.pod.uid == *uid).ok_or("another's pod was stopped")?;
            if matches!(cause, StopCause::Renewal(_)) {
                case.renewal(running, tally)
            } else {
                case.stop(running, tally)
            }
        }
        Change::SaveRevision(new) if tenant.last_good().is_some_and(|old| *old != new.template) => {
            case.save()
        }
        Change::Status { status, .. } => case.status(status, tally),
        _ => Ok(()),
    }
}

impl Case<'_> {
    fn image(&self, template: &Template, running: &Running) -> Option<String> {
        image_for(template, self.tenant.key_of(running.pod.number, self.topology))
    }

    /// Whether the newest spec differs from the last good one in this pod's slot.
    fn is_at_stake(&self, running: &Running) -> bool {
        let good = self.tenant.last_good().and_then(|it| self.image(it, running));
        good.is_some() && good != self.image(&self.tenant.consumer().template, running)
    }

    fn runs_newest(&self, running: &Running) -> bool {
        self.image(&self.tenant.consumer().template, running).as_ref() == Some(&running.image)
    }

    /// The pods that the release has reached.
    fn reached(&self) -> impl Iterator<Item = &Running> {
        let slots = self.tenant.all_slots(self.topology);
        let is_in_place = move |it: &Running| {
            (self.tenant.is_balanced() || (it.pod.number as usize) < slots)
                && !self.tenant.is_held(it.pod.number)
        };
        self.tenant.own_pods().filter(move |it| {
            it.pod.is_live() && is_in_place(it) && self.is_at_stake(it) && self.runs_newest(it)
        })
    }

    /// No release waits for a suspended key, whether or not status says yet that it is held.
    fn is_suspended(&self, running: &Running) -> bool {
        self.tenant.is_suspended(running.pod.number, self.topology)
    }

    /// Those among them that store nothing, though messages have waited for them since before the decision.
    fn idlers(&self) -> usize {
        let waits_for = |running: &Running, partition: &String| {
            self.tenant.ledger.waiting_since.get(partition).is_some_and(|since| *since < self.decided_at)
                && !self.is_excused(partition)
                && self.tenant.active_reader(partition).is_some_and(|it| it.pod.uid == running.pod.uid)
        };
        let idle = self
            .reached()
            .filter(|it| !self.is_suspended(it))
            .filter(|it| it.image.starts_with("idle") && self.tenant.is_fresh(it, self.topology));
        idle.filter(|running| running.partitions.iter().any(|it| waits_for(running, it))).count()
    }

    /// Each write of the status is checked to excuse only what stood still before the release.
    fn is_excused(&self, partition: &String) -> bool {
        let check = self.tenant.record().and_then(|it| it.progress_check.as_ref());
        let position = (0..).zip(self.topology.partitions()).find(|(_, it)| it == partition);
        check
            .zip(position)
            .is_some_and(|(check, (position, _))| check.excused_partitions.0.contains(&position))
            && self.tenant.consumer().strategy.wait_for_progress != WaitForProgress::Always
    }

    /// Each write of the status is checked to record the default wherever the program has stored.
    fn waits_for_progress(&self) -> bool {
        match self.tenant.consumer().strategy.wait_for_progress {
            WaitForProgress::Never => false,
            WaitForProgress::OnceStored { .. } => {
                !self.tenant.ledger.may_be_blind
                    && self.tenant.record().is_some_and(|it| it.progress_check.is_some())
            }
            WaitForProgress::Always => true,
        }
    }

    fn canary(&self) -> Option<&CanaryPods> {
        let is_promoted = self.tenant.record().is_some_and(|it| it.promoted_at.is_some());
        self.tenant.consumer().canary.as_ref().filter(|_| !is_promoted).map(|it| &it.pods)
    }

    fn start(&self, new: &Running, tally: &mut Tally) -> Checked {
        tally.count("override started", new.image.contains("/hot"));
        tally.count("claim started", new.image.contains("+disk"));
        let record =
            self.tenant.record().filter(|it| !(it.all_at_once && self.tenant.ledger.may_start_at_once));
        let Some(record) = record.filter(|_| self.is_at_stake(new) && self.runs_newest(new)) else {
            return Ok(());
        };
        require(record.rolled_back.is_none(), "a pod was started on a spec that was rolled back")?;
        require(
            record.update_ended_at.is_some() || record.moved.0.contains(&new.pod.number),
            "a pod got round the release's guards",
        )
    }

    fn renewal(&self, running: &Running, tally: &mut Tally) -> Checked {
        tally.count("renewal", true);
        let runs_last_good =
            self.tenant.last_good().and_then(|it| self.image(it, running)).as_ref() == Some(&running.image);
        require(
            !runs_last_good || !self.tenant.is_fresh(running, self.topology),
            "a pod was renewed for nothing",
        )
    }

    fn stop(&self, running: &Running, tally: &mut Tally) -> Checked {
        let (tenant, strategy) = (self.tenant, self.tenant.consumer().strategy);
        if self.image(tenant.template(), running).as_ref() == Some(&running.image) {
            tally.count("stop for new contents", !tenant.consumer().restart_on.is_empty());
            return Ok(());
        }
        require(!strategy.is_paused, "a paused release stopped a pod")?;
        if tenant.is_rolled_back() || !self.is_at_stake(running) {
            return Ok(());
        }
        if self.waits_for_progress() {
            tally.count("progress awaited by default", strategy.wait_for_progress != WaitForProgress::Always);
            let is_within_limit = self.idlers() < strategy.limit(tenant.slots(self.topology));
            // It may have turned Ready while the stop was on its way.
            let was_down = running.pod.ready_since.is_none_or(|since| since > self.decided_at);
            require(is_within_limit || was_down, "a release that stores nothing spread")?;
        }
        let Some(canary) = self.canary() else { return Ok(()) };
        tally.count("canary stop", true);
        tally.count("canary in a group", tenant.object.group.is_some());
        let is_canary = match canary {
            CanaryPods::Count(count) => self.reached().count() < *count as usize,
            CanaryPods::Keys(keys) => {
                let is_changed = |key: &&String| {
                    let image = |template| image_for(template, Some(key));
                    tenant.last_good().map(image) != Some(image(tenant.template()))
                };
                let named =
                    Vec::from_iter(self.topology.routing_keys.iter().filter(|key| keys.contains(*key)));
                let stands_in =
                    !named.is_empty() && !named.iter().any(is_changed) && self.reached().count() == 0;
                stands_in
                    || tenant.key_of(running.pod.number, self.topology).is_some_and(|key| keys.contains(key))
            }
        };
        require(is_canary, "a release went beyond its canary")
    }

    fn save(&self) -> Checked {
        let strategy = self.tenant.consumer().strategy;
        require(!self.tenant.is_rolled_back(), "a spec that was rolled back was saved")?;
        require(!self.waits_for_progress() || self.idlers() == 0, "a spec that stores nothing was saved")?;
        // What arrived by OnDelete has no release to be tried in.
        let record = self.tenant.object.status.update_progress.as_ref();
        let is_open = record.is_some_and(|it| it.update_ended_at.is_none());
        let is_tried = is_open && self.reached().any(|it| !self.is_suspended(it));
        let has_passed = |it: &Running| self.runs_newest(it) && self.ready_for(it) >= strategy.probation;
        require(
            !is_tried || self.tenant.own_pods().any(|it| self.is_at_stake(it) && has_passed(it)),
            "a spec was saved on probation",
        )
    }

    fn ready_for(&self, running: &Running) -> SignedDuration {
        running.pod.ready_since.map_or(SignedDuration::ZERO, |since| self.decided_at.duration_since(since))
    }

    fn progress_check(
        &self,
        old: Option<&UpdateProgress>,
        new: &UpdateProgress,
        tally: &mut Tally,
    ) -> Checked {
        let tenant = self.tenant;
        let is_default =
            matches!(tenant.consumer().strategy.wait_for_progress, WaitForProgress::OnceStored { .. });
        let begins = old.is_none_or(|old| old.template != new.template);
        let must_wait = is_default && begins && tenant.object.status.has_stored == Some(true);
        require(
            !must_wait || new.progress_check.is_some(),
            "a release began unchecked, though the program has stored",
        )?;

        let excused =
            |record: &UpdateProgress| record.progress_check.clone().unwrap_or_default().excused_partitions.0;
        for position in excused(new).difference(&old.map(excused).unwrap_or_default()) {
            tally.count("partition excused", true);
            let partition = self.topology.partition(*position as usize).unwrap_or_default();
            let mut readers = tenant.own_pods().filter(|it| it.partitions.contains(&partition));
            let is_tried = readers.any(|it| self.is_at_stake(it) && self.runs_newest(it));
            require(!is_tried, "a partition was excused for what the release did to it")?;
        }
        Ok(())
    }

    fn status(&self, new: &SuperStreamConsumerStatus, tally: &mut Tally) -> Checked {
        let (tenant, consumer) = (self.tenant, self.tenant.consumer());
        let says = |words| new.conditions.iter().any(|it| Ready.is_type_of(it) && it.message.contains(words));
        tally.count("progress awaited", says("nor moved the stored offset"));
        tally.count("progress unknown", says("waitForProgress is waiting"));
        tally.count("probation awaited", says("has yet to stay Ready"));
        let (old, Some(record)) = (tenant.object.status.update_progress.as_ref(), &new.update_progress)
        else {
            return Ok(());
        };
        self.progress_check(old, record, tally)?;
        let is_stopping = tenant.own_pods().any(|it| it.pod.terminating_until > Some(self.decided_at));
        tally.count("deadline resting for a stop", is_stopping && record.deadline_used_seconds.is_some());
        if record.rolled_back.is_some() && old.is_none_or(|old| old.rolled_back != record.rolled_back) {
            tally.count("rolled back", true);
            require(
                consumer.strategy.rolls_back && tenant.last_good().is_some(),
                "a release was rolled back unasked",
            )?;
        }
        if record.promoted_at.is_none() || old.is_some_and(|old| old.promoted_at == record.promoted_at) {
            return Ok(());
        }
        let is_by_hand = tenant.object.promote.as_ref() == Some(&record.release);
        tally.count(if is_by_hand { "promoted by hand" } else { "promoted by time" }, true);
        let hold = consumer.canary.as_ref().and_then(|it| it.hold);
        let has_held =
            |it: &Running| self.runs_newest(it) && hold.is_some_and(|hold| self.ready_for(it) >= hold);
        require(is_by_hand || tenant.own_pods().any(has_held), "a canary was promoted early")
    }
}
