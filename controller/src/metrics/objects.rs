//! The series of each object. They are drawn from its latest state at each scrape, so they end with it.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};
use weir_planner::progress::partition::PartitionState;
use weir_shared::{
    condition::{self, CONSUMING, Condition, READY, RECONCILING, STALLED},
    consumer::SuperStreamConsumerStatus,
    object::Address,
    reason::Reason,
    stream::SuperStreamStatus,
};

#[derive(Debug, Default)]
pub struct Objects(Mutex<States>);

#[derive(Debug, Default)]
struct States {
    /// Whether each is Ready, and its partitions.
    streams: BTreeMap<Address, (bool, usize)>,
    consumers: BTreeMap<Address, ConsumerState>,
}

#[derive(Debug, Default)]
struct ConsumerState {
    pods: [i32; 3],
    stalled_for: Option<Reason>,
    is_blind: bool,
    partitions: Vec<PartitionState>,
    waited: Duration,
    waiting_since: Option<Instant>,
}

impl ConsumerState {
    fn time_waited(&self) -> Duration {
        self.waited + self.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Objects {
    pub fn set_stream(&self, address: &Address, status: &SuperStreamStatus) {
        self.states().streams.insert(
            address.clone(),
            (condition::is_true(&status.conditions, READY), status.partitions.len()),
        );
    }

    pub fn forget_stream(&self, address: &Address) {
        self.states().streams.remove(address);
    }

    pub fn set_consumer(
        &self,
        address: &Address,
        status: &SuperStreamConsumerStatus,
        partitions: Vec<PartitionState>,
    ) {
        let reason = |type_| Reason::find(&status.conditions, type_);
        let mut states = self.states();
        let state = states.consumers.entry(address.clone()).or_default();
        *state = ConsumerState {
            pods: [status.desired_replicas, status.ready_replicas, status.updated_replicas],
            stalled_for: reason(STALLED),
            is_blind: reason(CONSUMING) == Some(Reason::StatsUnavailable),
            partitions,
            waited: state.time_waited(),
            waiting_since: (reason(RECONCILING) == Some(Reason::WaitingForUpdateGroup)).then(Instant::now),
        };
    }

    /// For a consumer that could not be planned. The rest of what is known of it stands.
    pub fn set_stalled(&self, address: &Address, conditions: &[Condition]) {
        self.states().consumers.entry(address.clone()).or_default().stalled_for =
            Reason::find(conditions, STALLED);
    }

    pub fn forget_consumer(&self, address: &Address) {
        self.states().consumers.remove(address);
    }

    fn states(&self) -> MutexGuard<'_, States> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

type Labels<'a> = Vec<(&'static str, &'a str)>;

impl Collector for Objects {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let states = self.states();
        let mut gauge = |name, help, mut series: &mut dyn Iterator<Item = (Labels, i64)>| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            (&mut series).try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
        };
        let streams =
            || states.streams.iter().map(|(address, state)| (labels(address, "super_stream", None), state));
        gauge(
            "weir_stream_ready",
            "Whether the broker holds the super stream whole.",
            &mut streams().map(|(l, it)| (l, it.0.into())),
        )?;
        gauge(
            "weir_stream_partitions",
            "Confirmed partitions.",
            &mut streams().map(|(l, it)| (l, it.1 as i64)),
        )?;

        let consumers =
            || states.consumers.iter().map(|(address, state)| (labels(address, "consumer", None), state));
        let pods = |index: usize| consumers().map(move |(labels, state)| (labels, state.pods[index].into()));
        gauge("weir_consumer_desired_pods", "Pods there should be.", &mut pods(0))?;
        gauge("weir_consumer_ready_pods", "Pods that are Ready.", &mut pods(1))?;
        gauge("weir_consumer_updated_pods", "Pods that run the newest spec.", &mut pods(2))?;
        let mut stalled = states.consumers.iter().filter_map(|(address, state)| {
            Some((labels(address, "consumer", Some(("reason", state.stalled_for.as_ref()?.as_ref()))), 1))
        });
        gauge("weir_consumer_stalled", "Present while the consumer needs a person.", &mut stalled)?;
        let mut blind = consumers().map(|(labels, state)| (labels, state.is_blind.into()));
        gauge("weir_consumer_stats_unavailable", "Whether the broker cannot tell who reads.", &mut blind)?;

        let partitions = || {
            states.consumers.iter().flat_map(|(address, state)| {
                state
                    .partitions
                    .iter()
                    .map(|it| (labels(address, "consumer", Some(("partition", &it.name))), it))
            })
        };
        gauge(
            "weir_partition_readers",
            "Active readers.",
            &mut partitions().map(|(l, it)| (l, it.active_readers as i64)),
        )?;
        let mut lags = partitions().filter_map(|(labels, it)| Some((labels, it.lag?.try_into().ok()?)));
        gauge("weir_partition_lag", "Messages not yet delivered; absent when unknown.", &mut lags)?;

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

fn labels<'a>(address: &'a Address, kind: &'static str, more: Option<(&'static str, &'a str)>) -> Labels<'a> {
    [("namespace", address.namespace.as_str()), (kind, address.name.as_str())]
        .into_iter()
        .chain(more)
        .collect()
}
