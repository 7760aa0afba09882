//! Waiting for the producers after an ordered growth, and then recording where the old partitions end.
//!
//! The broker cannot tell which partition list a producer holds, so this rests on the user's word. A publisher from
//! before the growth is good reason to doubt that word. The lack of one proves nothing.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    condition::Why,
    event::Event,
    fault::{quote, some_of, word},
    management::Publisher,
    naming::PRODUCERS_RESTARTED_ANNOTATION,
    reason::Reason,
    stream::{AutoGrowth, Barrier},
};

use super::{
    answers::Detail,
    auto, growth,
    inputs::{Context, Publishers},
};

/// The broker dates a connection when it next collects statistics, by default within 5 s. So once the growth is this
/// old, a connection without a date is newer.
const MAX_UNDATED: SignedDuration = SignedDuration::from_secs(30);

/// Where the super stream's growths stand.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Standing {
    pub barriers: Vec<Barrier>,
    pub growths: Vec<AutoGrowth>,
    /// For `Reconciling`.
    pub waits: Option<Why>,
    /// Whether the wait can end with no edit, so that the broker must be asked again soon.
    pub is_polled: bool,
    /// For the message of `Ready`.
    pub remark: Option<String>,
    pub event: Option<Event>,
}

/// `wanted` is the number of partitions in the spec, which may be more than `cx` has.
pub(super) fn review(cx: Context, wanted: usize) -> Result<Standing, Detail> {
    let (barriers, count) = (growth::barriers(cx), cx.stream.topology.routing_keys.len());
    let mut standing = Standing {
        remark: stray_word(cx, &barriers),
        barriers,
        growths: auto::growths(cx),
        ..Standing::default()
    };
    if standing.barriers.iter().any(Barrier::is_open) {
        if cx.restarted_on == Some(&count.to_string()) {
            standing.waits = record(cx, &mut standing)?;
            standing.is_polled = standing.waits.is_some();
        } else {
            let message = format!(
                "stop every producer, then start them again, and run `kubectl weir finish-growth {}`, which sets \
                 {PRODUCERS_RESTARTED_ANNOTATION} to {count}. A rolling restart breaks the order",
                cx.me.name
            );
            standing.waits = Some(Why::new(Reason::WaitingForProducers, message));
        }
    }
    if wanted > count {
        standing.waits = Some(match standing.waits {
            Some(why) => Why::new(
                why.reason,
                format!("{}. The growth to {wanted} partitions follows after that", why.message),
            ),
            None => Why::new(Reason::Growing, format!("growing from {count} to {wanted} partitions")),
        });
    }
    Ok(standing)
}

/// The webhook is not asked about an edit of annotations alone, so status must tell of a mistyped one.
fn stray_word(Context { stream, restarted_on, .. }: Context, barriers: &[Barrier]) -> Option<String> {
    let (value, count) = (restarted_on?, stream.topology.routing_keys.len());
    let is_known = value == count.to_string() || barriers.iter().any(|it| value == it.to.to_string());
    (!is_known)
        .then(|| format!("{PRODUCERS_RESTARTED_ANNOTATION} holds {}, which matches no growth", quote(value)))
}

/// Records the open barriers, or says what keeps Weir from that.
fn record(cx: Context, standing: &mut Standing) -> Result<Option<Why>, Detail> {
    let Context { stream, observed, .. } = cx;
    let open = || standing.barriers.iter().filter(|it| it.is_open());
    let Publishers { shown, are_all_shown } = match observed.publishers.as_ref().ok_or(Detail::Publishers)? {
        Ok(publishers) => publishers,
        Err(error) => {
            let message = format!("the broker cannot be asked for its publishers: {error}");
            return Ok(Some(Why::new(Reason::WaitingForProducers, message)));
        }
    };
    let grown_at = open().filter_map(|it| it.grown_at.as_ref()).map(|at| at.0).max();
    if let Some(message) = grown_at.and_then(|grown_at| doubt(shown, grown_at, cx.now)) {
        return Ok(Some(Why::new(Reason::WaitingForProducers, message)));
    }

    let parents = open().map(|it| it.children().start as usize).max().unwrap_or(0);
    let question = || Detail::LastOffsets(stream.topology.partitions().take(parents).collect());
    let last_offsets = match observed.last_offsets.as_ref().ok_or_else(question)? {
        Ok(last_offsets) => last_offsets,
        Err(remedy) => {
            let message = format!("the old partitions' last messages cannot be found: {remedy}");
            return Ok(Some(Why::new(Reason::StreamPortUnreachable, message)));
        }
    };
    standing.barriers.iter_mut().filter(|it| it.is_open()).for_each(|it| it.take(last_offsets));
    let mut message =
        "the producers have restarted; each consumer starts a new partition once it has handled what the \
                       parent holds now"
            .to_owned();
    if !are_all_shown {
        message += ". Weir could not check for older publishers: that takes the monitoring tag, the plugin \
                    rabbitmq_stream_management and the broker's statistics";
    }
    standing.event = Some(Event::normal(Reason::BarrierRecorded, message));
    Ok(None)
}

/// Why the producers may not all have restarted. This compares the broker's clock with the API server's.
fn doubt(publishers: &[Publisher], grown_at: Timestamp, now: Timestamp) -> Option<String> {
    let is_old = |it: &&Publisher| it.connected_at_millis.is_some_and(|at| at < grown_at.as_millisecond());
    let named = |it: &Publisher| format!("{} of user {}", quote(&it.connection), word(&it.user));
    let old = some_of(publishers.iter().filter(is_old).map(named));
    if !old.is_empty() {
        return Some(format!("a publisher from before the growth is still connected, as {old}: stop it"));
    }
    let is_undated = publishers.iter().any(|it| it.connected_at_millis.is_none());
    (is_undated && now.duration_since(grown_at) < MAX_UNDATED)
        .then(|| "the broker has yet to say when one of the publishers connected".to_owned())
}
