//! What the checks of the promises remember of a consumer.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use weir_shared::consumer::Consumer;

#[derive(Default)]
pub(crate) struct Ledger {
    /// Present while a release that began under RollingRecreate has stayed so: the widest limit it has had,
    /// and the pods of it that can never become available.
    pub release: Option<(usize, BTreeSet<u32>)>,
    /// The slots that were held while their pods, from an earlier release, ran this very spec. They come back on it.
    pub inherited: BTreeSet<u32>,
    /// Whether the spec has been changed during a suspension, and some pod has yet to prove one since.
    pub may_start_at_once: bool,
    /// Whether no status has been written for the newest pod spec, outside a suspension.
    pub has_unrecorded_spec: bool,
    /// Whether the broker has been silent since the consumer was last whole.
    pub may_be_blind: bool,
    /// The group in which it has had a healthy pod stopped, since it was last whole.
    pub turn: Option<String>,
    /// The uids of the pods that were made after their pass had given them up.
    pub late_pods: BTreeSet<String>,
    /// When each pod, by its uid, was last seen with messages waiting or with no subscription.
    pub suspect_at: HashMap<String, Timestamp>,
    /// Since when each partition has had messages waiting, without a break.
    pub waiting_since: HashMap<String, Timestamp>,
    /// The uid of each pod that was restarted, by its number, until its successor is Ready.
    pub restarted: HashMap<u32, String>,
    pub scaled_at: Option<Timestamp>,
    /// Forgotten whenever the controller cannot know that it wrote.
    pub lag_written_at: Option<Timestamp>,
}

impl Ledger {
    fn begin_release(&mut self, consumer: &Consumer) {
        self.release = consumer.strategy.rolls().then(Default::default);
        self.inherited.clear();
    }

    /// After growth or new contents. A guarded release goes on from where it is.
    pub(crate) fn note_renewal(&mut self, consumer: &Consumer) {
        if !consumer.is_guarded() {
            self.begin_release(consumer);
        }
    }

    /// `is_stopped` tells whether the controller has yet to resume it after a suspension.
    pub(crate) fn note_edit(&mut self, before: &Consumer, after: &Consumer, is_stopped: bool) {
        self.may_start_at_once |= before.template != after.template && (before.suspend || is_stopped);
        // The controller sees a spec that it has not yet recorded as one that came with the suspension.
        self.may_start_at_once |= after.suspend && self.has_unrecorded_spec;
        self.has_unrecorded_spec |= before.template != after.template;
        if before.template != after.template || !after.strategy.rolls() {
            self.begin_release(after);
        } else if after.strategy.wait_for_reader && !before.strategy.wait_for_reader {
            // Until now a pod that reads nothing was available, so the release may be past its limit already.
            self.release = None;
        }
        if after.suspend || !after.strategy.rolls() {
            self.turn = None;
        }
    }
}
