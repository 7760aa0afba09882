//! The faults, and how often each is drawn.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::consumer::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Fault {
    GoodRelease,
    BadRelease,
    Canary,
    Rollback,
    RotateSecret,
    Evict,
    KillConsumer,
    HangHandler,
    SilenceConsumer,
    HandlerOutage,
    PauseHandler,
    RejectAndRedrive,
    KillSidecar,
    Rename,
    SkipPoison,
    Replay,
    CutOffDuringReset,
    CutOffDuringGrowth,
    GrowUnderAuto,
    ReplicaCatchesUp,
    KillBrokerNode,
    PauseBrokerNode,
    CutOffBrokerNode,
    RestartBroker,
    RotateCertificate,
    KillWebhook,
    KillLeader,
    FreezeLeader,
    SilenceLeader,
    RestartApiServer,
}

/// Weir's processes are left alive from this share of the run on, so that a leak has time to show.
pub(crate) const UNDISTURBED_FROM: f64 = 0.6;
/// The shares of the run at which the partitions double. A stream cannot shrink, so growth is not left to chance.
const GROWTHS: [(f64, Fault); 2] = [(0.3, Fault::CutOffDuringGrowth), (0.85, Fault::GrowUnderAuto)];

impl Fault {
    fn weight(self) -> usize {
        use Fault::*;
        match self {
            CutOffDuringGrowth | GrowUnderAuto => 0,
            RestartBroker | RestartApiServer | RotateSecret | SkipPoison | HangHandler => 1,
            Canary | Rollback | SilenceConsumer | CutOffDuringReset | ReplicaCatchesUp => 2,
            KillBrokerNode | PauseBrokerNode | CutOffBrokerNode | RotateCertificate | KillWebhook => 2,
            GoodRelease | BadRelease | PauseHandler | KillLeader | FreezeLeader | SilenceLeader => 3,
            Replay | HandlerOutage | Rename => 4,
            KillConsumer | KillSidecar | RejectAndRedrive | Evict => 6,
        }
    }

    fn ends_a_process_of_weir(self) -> bool {
        use Fault::*;
        matches!(self, KillWebhook | KillLeader | FreezeLeader | SilenceLeader | RestartApiServer)
    }

    fn needs_cluster(self) -> bool {
        use Fault::*;
        matches!(self, KillBrokerNode | PauseBrokerNode | CutOffBrokerNode | ReplicaCatchesUp)
            || matches!(self, CutOffDuringReset | CutOffDuringGrowth)
    }

    /// Whether Weir may hold or heal pods for it, which the limits of a release do not bind.
    pub(crate) fn may_stop_pods_outside_a_release(self) -> bool {
        use Fault::*;
        matches!(self, HangHandler | Rename | SkipPoison | Replay | ReplicaCatchesUp)
            || matches!(self, CutOffDuringReset | CutOffDuringGrowth | GrowUnderAuto)
    }

    pub(crate) fn can_strike(self, role: &Role) -> bool {
        use Fault::*;
        match self {
            HandlerOutage | PauseHandler | RejectAndRedrive | KillSidecar => role.has_delivery(),
            // The lab's one address for a cluster hides the pods' own, so Weir cannot tell which Balanced pod is stuck.
            HangHandler => !role.has_delivery() && !role.is_balanced,
            _ => true,
        }
    }
}

pub(crate) struct Deck {
    rng: Rng,
    cards: Vec<Fault>,
    /// Each fault comes once before any is drawn, the last of the list first. So a short run meets them all.
    undealt: Vec<Fault>,
    growths: VecDeque<(f64, Fault)>,
}

impl Deck {
    /// Of the `chosen` faults, or of all if none is chosen.
    pub(crate) fn new(seed: u64, chosen: &[Fault], has_cluster: bool) -> Self {
        let all = if chosen.is_empty() { clap::ValueEnum::value_variants() } else { chosen };
        let possible = all.iter().filter(|fault| has_cluster || !fault.needs_cluster());
        Self {
            rng: Rng::with_seed(seed),
            cards: possible.clone().flat_map(|fault| vec![*fault; fault.weight()]).collect(),
            undealt: possible.clone().filter(|fault| fault.weight() > 0).copied().collect(),
            growths: GROWTHS
                .into_iter()
                .filter(|(_, growth)| possible.clone().any(|it| it == growth))
                .collect(),
        }
    }

    /// The next fault, once `share` of the run has passed.
    pub(crate) fn draw(&mut self, share: f64) -> Fault {
        if let Some((_, growth)) = self.growths.pop_front_if(|(due, _)| share >= *due) {
            return growth;
        }
        if share >= UNDISTURBED_FROM {
            self.cards.retain(|fault| !fault.ends_a_process_of_weir());
        }
        self.undealt.pop().or_else(|| self.rng.choice(&self.cards).copied()).unwrap_or(Fault::Evict)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_run_soon_deals_every_fault_and_leaves_weir_alive_at_its_end() {
        let mut deck = Deck::new(1, &[], true);
        let dealt = Vec::from_iter((0..35).map(|count| deck.draw(f64::from(count) / 35.0)));
        assert_eq!(
            BTreeSet::from_iter(&dealt),
            BTreeSet::from_iter(<Fault as clap::ValueEnum>::value_variants())
        );
        assert_eq!(dealt.iter().filter(|fault| fault.weight() == 0).count(), 2);
        assert!(!dealt[21..].iter().any(|fault| fault.ends_a_process_of_weir()));
    }
}
