//! The command line.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::{Span, SpanRelativeTo, Timestamp};
use weir_shared::{
    naming::{check_namespace, check_object_name},
    reset::MAX_SKIP,
    units::parse_duration,
};

/// Shows how Weir's consumers are doing, suspends them, moves their offsets, steers their releases, finishes a
/// stream's growth, and takes a stream over from the topology operator.
#[derive(Debug, Parser)]
#[command(version, bin_name = "kubectl weir")]
pub(crate) struct Options {
    #[command(flatten)]
    pub target: Target,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct Target {
    /// The namespace [default: the context's]
    #[arg(short, long, global = true, value_parser = namespace)]
    pub namespace: Option<String>,
    /// The kubeconfig's context
    #[arg(long, global = true)]
    pub context: Option<String>,
    /// The kubeconfig [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show what is wrong with a consumer, its partitions, and the command that helps
    Status(StatusOptions),
    /// Stop a consumer's pods, or those of some partitions
    Suspend(Selection),
    /// Start them again
    Resume(Selection),
    /// Skip or replay messages: stop the pods, move the stored offsets, and start the pods again
    ResetOffsets(ResetOptions),
    /// Follow or steer a release
    #[command(subcommand)]
    Rollout(RolloutCommand),
    /// Say that every producer has been stopped and started again since an ordered growth
    FinishGrowth(GrowthOptions),
    /// Take a super stream over from RabbitMQ's topology operator, and keep its messages
    Adopt(AdoptOptions),
    /// Print the script that completes `kubectl-weir` in a shell
    Completion { shell: clap_complete::Shell },
}

#[derive(Debug, Subcommand)]
pub(crate) enum RolloutCommand {
    /// Show the release's progress until it ends. Exits 1 if it stalls
    Status {
        #[command(flatten)]
        consumer: Named,
        /// How long to wait [default: for ever]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        timeout: Option<Duration>,
    },
    /// Begin a release that replaces every pod
    Restart(Named),
    /// Stop no further pod for a release
    Pause(Named),
    /// Let a paused release go on
    Resume(Named),
    /// Let the release go on past its canary
    Promote(Named),
    /// Return to the good pod spec before this one
    Undo(Named),
}

#[derive(Debug, Args)]
pub(crate) struct Named {
    /// The SuperStreamConsumer
    #[arg(value_parser = name)]
    pub name: String,
}

#[derive(Debug, Args)]
pub(crate) struct GrowthOptions {
    /// The SuperStream
    #[arg(value_parser = stream_name)]
    pub stream: String,
    /// The count that the producers have restarted on. Give it in a script that may run twice [default: the present one]
    #[arg(long, value_name = "N")]
    pub partitions: Option<usize>,
    /// How long to wait for Weir to record the barrier
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    pub timeout: Duration,
}

#[derive(Debug, Args)]
pub(crate) struct AdoptOptions {
    /// The operator's SuperStream
    #[arg(value_parser = operator_stream_name)]
    pub stream: String,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Only check, and show the plan
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// How long each step may take
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    pub timeout: Duration,
}

#[derive(Debug, Args)]
pub(crate) struct StatusOptions {
    /// The SuperStreamConsumer [default: a row for each]
    #[arg(value_parser = name)]
    pub name: Option<String>,
    /// Keep showing it as it changes
    #[arg(short, long)]
    pub watch: bool,
    /// Show up to 100 partitions, and not only the worst 20
    #[arg(long)]
    pub all: bool,
    /// The format
    #[arg(short, long, default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(Debug, Args)]
pub(crate) struct Selection {
    /// The SuperStreamConsumer
    #[arg(value_parser = name)]
    pub name: String,
    /// Only the partition with this routing key; may be repeated
    #[arg(long = "key", value_name = "KEY")]
    pub keys: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct ResetOptions {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub to: Destination,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Only show what would be stored
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// How long the pods may take to stop. After that the reset expires, and stores nothing
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    pub timeout: Duration,
}

#[derive(Debug, Default, Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Destination {
    /// Handle the message at this offset next. To pass a message by, give its offset plus one
    #[arg(long, value_name = "N", requires = "keys", value_parser = clap::value_parser!(i64).range(0..))]
    pub to_offset: Option<i64>,
    /// Pass this many messages by, counted from the stored offset
    #[arg(long, value_name = "N", requires = "keys", value_parser = clap::value_parser!(i32).range(1..=MAX_SKIP.into()))]
    pub skip: Option<i32>,
    /// Handle the messages from this time on: 2030-01-05T03:00:00Z, or a span back such as 90m
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, Timestamp::now()))]
    pub to_time: Option<Timestamp>,
    /// Handle every message that is kept
    #[arg(long)]
    pub to_first: bool,
    /// Pass every message by that has been published
    #[arg(long)]
    pub to_end: bool,
}

fn namespace(text: &str) -> Result<String, String> {
    check_namespace(text).map(|()| text.to_owned())
}

fn name(text: &str) -> Result<String, String> {
    without_kind(text, ["ssc/", "superstreamconsumer/", "superstreamconsumer.weir.dev/"])
}

fn stream_name(text: &str) -> Result<String, String> {
    without_kind(text, ["sst/", "superstream/", "superstream.weir.dev/"])
}

fn operator_stream_name(text: &str) -> Result<String, String> {
    without_kind(text, ["superstream/", "superstream.rabbitmq.com/", "superstreams.rabbitmq.com/"])
}

/// kubectl itself prints and takes `ssc/NAME`.
fn without_kind(text: &str, prefixes: [&str; 3]) -> Result<String, String> {
    let name = prefixes.into_iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
    check_object_name(name).map(|()| name.to_owned())
}

fn time(text: &str, now: Timestamp) -> Result<Timestamp, String> {
    let back = || {
        let span = text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours())?;
        now.checked_sub(span.abs())
    };
    let advice = "write a time with its zone, such as 2030-01-05T03:00:00Z, or a span back such as 90m";
    text.parse().or_else(|_| back()).or(Err(advice.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_a_moment_or_a_span_back() {
        let now = "2030-01-05T03:00:00Z".parse().unwrap();
        let examples = [
            ("90m", Some("2030-01-05T01:30:00Z")),
            ("2d", Some("2030-01-03T03:00:00Z")),
            ("1h ago", Some("2030-01-05T02:00:00Z")),
            ("2030-01-05 02:00:00+01:00", Some("2030-01-05T01:00:00Z")),
            ("2030-01-05T02:00:00", None),
            ("90", None),
        ];
        for (text, expected) in examples {
            assert_eq!(time(text, now).ok().map(|it| it.to_string()).as_deref(), expected, "{text}");
        }
    }
}
