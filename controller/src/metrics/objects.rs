//! The series of each object. They are drawn from its latest state at each scrape, so they end with it.

use std::{
    collections::BTreeMap,
    fmt,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};
use weir_planner::{
    consumer::{
        observe::partition::{Duty, Partition},
        status::ProgressReport,
    },
    monitor::view::{Backlog, Pace},
};
use weir_shared::{
    condition::{
        self, Condition, ConditionStatus,
        ConditionType::{Consuming, Ready, Reconciling, RetentionApplied, Stalled, Suspended},
    },
    consumer::{DeadLetters, SuperStreamConsumerStatus},
    object::ObjectKey,
    reason::Reason,
    stream::SuperStreamStatus,
};

use crate::clock;

#[derive(Debug, Default)]
pub(crate) struct Objects(Mutex<States>);

#[derive(Debug, Default)]
struct States {
    streams: BTreeMap<ObjectKey, StreamState>,
    consumers: BTreeMap<ObjectKey, ConsumerState>,
}

#[derive(Debug)]
struct StreamState {
    is_ready: bool,
    partitions: usize,
    is_retention_applied: Option<bool>,
    waits_for_producers: bool,
}

#[derive(Debug, Default)]
struct ConsumerState {
    ready: Option<(bool, Reason)>,
    is_suspended: bool,
    /// For each partition, whether it has lost messages now, and how often it has begun to.
    losses: BTreeMap<String, (bool, u64)>,
    pods: [i32; 3],
    dead_letters: Option<DeadLetters>,
    stalled_for: Option<Reason>,
    is_blind: bool,
    progress: ProgressReport,
    waited: Duration,
    waiting_since: Option<Instant>,
}

impl ConsumerState {
    fn time_waited(&self) -> Duration {
        self.waited + self.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Objects {
    pub(crate) fn set_stream(&self, key: &ObjectKey, status: &SuperStreamStatus) {
        let state = StreamState {
            is_ready: condition::is_true(&status.conditions, Ready),
            partitions: status.partitions.len(),
            is_retention_applied: condition::status(&status.conditions, RetentionApplied)
                .map(|it| it == ConditionStatus::True),
            waits_for_producers: status.waits_for_producers(),
        };
        self.states().streams.insert(key.clone(), state);
    }

    pub(crate) fn forget_stream(&self, key: &ObjectKey) {
        self.states().streams.remove(key);
    }

    pub(crate) fn set_consumer(
        &self,
        key: &ObjectKey,
        status: &SuperStreamConsumerStatus,
        progress: ProgressReport,
    ) {
        let reason = |type_| condition::reason(&status.conditions, type_);
        let mut states = self.states();
        let state = states.consumers.entry(key.clone()).or_default();
        let mut losses = std::mem::take(&mut state.losses);
        for (partition, has_lost) in progress.partitions.iter().filter_map(|it| Some((it, has_lost(it)?))) {
            let (had_lost, count) = losses.entry(partition.name.clone()).or_default();
            *count += u64::from(has_lost && !*had_lost);
            *had_lost = has_lost;
        }
        *state = ConsumerState {
            ready: ready(&status.conditions),
            is_suspended: progress.duty == Duty::Suspended || reason(Suspended).is_some(),
            losses,
            pods: [status.desired_replicas, status.ready_replicas, status.updated_replicas],
            dead_letters: status.dead_letters.clone(),
            stalled_for: reason(Stalled),
            is_blind: reason(Consuming) == Some(Reason::StatsUnavailable),
            progress,
            waited: state.time_waited(),
            waiting_since: (reason(Reconciling) == Some(Reason::WaitingForUpdateGroup)).then(Instant::now),
        };
    }

    /// For a consumer that could not be planned. The rest of what is known of it stands.
    pub(crate) fn set_stalled(&self, key: &ObjectKey, conditions: &[Condition]) {
        let mut states = self.states();
        let state = states.consumers.entry(key.clone()).or_default();
        (state.stalled_for, state.ready) = (condition::reason(conditions, Stalled), ready(conditions));
    }

    /// For one that has not been planned for so long that its figures may no longer be true.
    pub(crate) fn withdraw_figures(&self, key: &ObjectKey) {
        if let Some(state) = self.states().consumers.get_mut(key) {
            state.progress.partitions.clear();
            state.dead_letters = None;
            state.progress.unknown_for = Some(Reason::Unmeasured);
        }
    }

    pub(crate) fn forget_consumer(&self, key: &ObjectKey) {
        self.states().consumers.remove(key);
    }

    fn states(&self) -> MutexGuard<'_, States> {
        self.0.lock()
    }
}

fn ready(conditions: &[Condition]) -> Option<(bool, Reason)> {
    Some((condition::is_true(conditions, Ready), condition::reason(conditions, Ready)?))
}

/// Status remembers a loss, so that is known even where nothing can be measured.
fn has_lost(partition: &Partition) -> Option<bool> {
    (partition.has_lost || partition.is_near_retention.is_some()).then_some(partition.has_lost)
}

const NEAR_RETENTION: &str = "weir_partition_near_retention";
const LOST: &str = "weir_partition_lost";

/// The partition of dead letters is in these two gauges too, so that their alerts cover it.
fn risk_of(letters: &DeadLetters, gauge: &str) -> Option<bool> {
    let is_raised = match gauge {
        NEAR_RETENTION => letters.near_retention,
        LOST => letters.lost_until.is_some(),
        _ => return None,
    };
    (is_raised || letters.count.is_some()).then_some(is_raised)
}

type Labels<'a> = Vec<(&'static str, &'a str)>;

type Figure = fn(&Partition, Duty) -> Option<i64>;

/// Users' alerts rest on the first two, so those are absent where nobody should read.
const PARTITION_GAUGES: [(&str, &str, Figure); 8] = [
    ("weir_partition_readers", "Active readers.", |it, _| it.readers?.try_into().ok()),
    ("weir_partition_lag", "Messages that wait; absent when unknown.", |it, duty| {
        it.lag.filter(|_| duty == Duty::Reading && !it.is_held())?.try_into().ok()
    }),
    ("weir_partition_lag_seconds", "The age of the oldest unhandled message.", |it, _| {
        it.measure?.backlog.count()?;
        Some(it.oldest_unhandled_at().map_or(0, |at| clock::now().duration_since(at).as_secs()))
    }),
    ("weir_partition_stored_offset", "The last offset that the consumer name has stored.", |it, _| {
        it.stored?.try_into().ok()
    }),
    ("weir_partition_stuck", "Whether messages wait and the stored offset stands still.", |it, _| {
        Some((it.is_stuck() || it.measure?.backlog == Backlog::BeyondTheEnd).into())
    }),
    (
        "weir_partition_falling_behind",
        "Whether the oldest unhandled message keeps growing older.",
        |it, _| Some((it.measure?.pace == Pace::FallingBehind).into()),
    ),
    (NEAR_RETENTION, "Whether retention will soon drop unhandled messages.", |it, _| {
        Some(it.is_near_retention?.into())
    }),
    (LOST, "Whether unhandled messages were lost within the last day.", |it, _| Some(has_lost(it)?.into())),
];

impl Collector for Objects {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let states = self.states();
        let mut gauge = |name, help, mut series: &mut dyn Iterator<Item = (Labels, i64)>| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            (&mut series).try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
        };
        let streams = || states.streams.iter().map(|(key, state)| (labels(key, "super_stream", None), state));
        gauge(
            "weir_stream_ready",
            "Whether the broker holds the super stream whole.",
            &mut streams().map(|(l, it)| (l, it.is_ready.into())),
        )?;
        gauge(
            "weir_stream_partitions",
            "Confirmed partitions.",
            &mut streams().map(|(l, it)| (l, it.partitions as i64)),
        )?;
        let mut applied =
            streams().filter_map(|(labels, it)| Some((labels, it.is_retention_applied?.into())));
        gauge(
            "weir_stream_retention_applied",
            "Whether the spec's retention is in force; absent without any.",
            &mut applied,
        )?;
        gauge(
            "weir_stream_waiting_for_producers",
            "Whether an ordered growth waits for the producers to restart.",
            &mut streams().map(|(l, it)| (l, it.waits_for_producers.into())),
        )?;

        let consumers = || states.consumers.iter().map(|(key, state)| (labels(key, "consumer", None), state));
        let pods = |index: usize| consumers().map(move |(labels, state)| (labels, state.pods[index].into()));
        gauge("weir_consumer_desired_pods", "Pods there should be.", &mut pods(0))?;
        gauge("weir_consumer_ready_pods", "Pods that are Ready.", &mut pods(1))?;
        gauge("weir_consumer_updated_pods", "Pods that run the newest spec.", &mut pods(2))?;
        let mut stalled = states.consumers.iter().filter_map(|(key, state)| {
            Some((labels(key, "consumer", Some(("reason", state.stalled_for.as_ref()?.as_ref()))), 1))
        });
        gauge("weir_consumer_stalled", "Present while the consumer needs a person.", &mut stalled)?;
        let mut unknown = states.consumers.iter().filter_map(|(key, state)| {
            let reason = state.progress.unknown_for.as_ref()?;
            Some((labels(key, "consumer", Some(("reason", reason.as_ref()))), 1))
        });
        gauge(
            "weir_consumer_progress_unknown",
            "Present while Weir cannot tell whether some partition's messages are handled.",
            &mut unknown,
        )?;
        let mut blind = consumers().map(|(labels, state)| (labels, state.is_blind.into()));
        gauge("weir_consumer_stats_unavailable", "Whether the broker cannot tell who reads.", &mut blind)?;
        let mut ready = states.consumers.iter().filter_map(|(key, state)| {
            let (is_ready, reason) = state.ready.as_ref()?;
            Some((labels(key, "consumer", Some(("reason", reason.as_ref()))), (*is_ready).into()))
        });
        gauge("weir_consumer_ready", "Whether the consumer is Ready.", &mut ready)?;
        let mut suspended = consumers().map(|(labels, state)| (labels, state.is_suspended.into()));
        gauge("weir_consumer_suspended", "Whether it is suspended.", &mut suspended)?;
        let mut careless = consumers().map(|(labels, state)| (labels, state.progress.stores_nothing.into()));
        gauge(
            "weir_consumer_no_stored_offset",
            "Whether it reads messages and has stored no offset.",
            &mut careless,
        )?;
        let mut letters =
            consumers().filter_map(|(labels, state)| Some((labels, state.dead_letters.as_ref()?.count?)));
        gauge("weir_consumer_dead_letters", "Dead letters that wait; absent when unknown.", &mut letters)?;

        for (name, help, figure) in PARTITION_GAUGES {
            let series = states.consumers.iter().flat_map(|(key, ConsumerState { progress, .. })| {
                progress.partitions.iter().filter_map(|it| {
                    Some((labels(key, "consumer", Some(("partition", &it.name))), figure(it, progress.duty)?))
                })
            });
            let of_letters = states.consumers.iter().filter_map(|(key, state)| {
                let letters = state.dead_letters.as_ref()?;
                Some((
                    labels(key, "consumer", Some(("partition", &letters.partition))),
                    risk_of(letters, name)?.into(),
                ))
            });
            gauge(name, help, &mut series.chain(of_letters))?;
        }

        let help = "Times that unhandled messages have begun to be lost.";
        let mut losses =
            encoder.encode_descriptor("weir_partition_losses", help, None, MetricType::Counter)?;
        for (key, state) in &states.consumers {
            for (partition, (_, count)) in &state.losses {
                let labels = labels(key, "consumer", Some(("partition", partition)));
                losses.encode_family(&labels)?.encode_counter::<Labels, _, u64>(count, None)?;
            }
        }

        let help = "Time spent waiting for the update group's turn.";
        let mut waits =
            encoder.encode_descriptor("weir_consumer_group_wait_seconds", help, None, MetricType::Counter)?;
        consumers().try_for_each(|(labels, state)| {
            waits
                .encode_family(&labels)?
                .encode_counter::<Labels, _, f64>(&state.time_waited().as_secs_f64(), None)
        })
    }
}

fn labels<'a>(key: &'a ObjectKey, kind: &'static str, more: Option<(&'static str, &'a str)>) -> Labels<'a> {
    [("namespace", key.namespace.as_str()), (kind, key.name.as_str())].into_iter().chain(more).collect()
}
