//! The command line.

use std::{ffi::OsStr, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::{ArgValueCompleter, CompletionCandidate};
use jiff::Timestamp;
use weir_kubeconfig::Flags;
use weir_shared::{
    crd::GROUP,
    naming::{check_namespace, check_object_name},
    reset::MAX_SKIP,
    units::parse_duration,
};

use crate::moment;

/// A timeout that never passes, and yet can be added to a time.
pub(crate) const NO_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);
const MAX_SHOWN: i64 = 1000;
/// Completion puts the names from the cluster in the place of these.
pub(crate) const CONSUMER_NAMES: &str = "<consumers>";
pub(crate) const STREAM_NAMES: &str = "<streams>";

/// Shows how Weir's consumers are doing, shows their messages and sets bad ones aside, suspends them, moves their offsets,
/// steers their releases, finishes a stream's growth, and takes a stream over from the topology operator.
#[derive(Parser)]
#[command(version, bin_name = "kubectl weir")]
pub(crate) struct Options {
    #[command(flatten)]
    pub target: Target,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct Target {
    /// The namespace [default: the context's]
    #[arg(short, long, global = true, value_parser = namespace)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub flags: Flags,
    /// How long one call to the API server may take; 0 for ever [default: 30s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = timeout)]
    pub request_timeout: Option<Duration>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show what is wrong with a consumer, its partitions, and the command that helps
    Status(StatusOptions),
    /// Show a consumer's messages, by default the first unhandled one, or its dead letters
    Peek(PeekOptions),
    /// Make the message that a partition is stuck on a dead letter. No pod restarts
    SetAside(SetAsideOptions),
    /// Give the dead letters to the handler again, once each. Exits 1 if any still waits
    Redrive(RedriveOptions),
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
    /// Show the plugin's version, and that of Weir in the cluster
    Version {
        /// Show the plugin's alone, without asking the cluster
        #[arg(long)]
        client: bool,
    },
    /// Print the script that completes `kubectl-weir` in a shell
    Completion { shell: clap_complete::Shell },
}

#[derive(Debug, Subcommand)]
pub(crate) enum RolloutCommand {
    /// Show the release's progress until it ends. Exits 1 if it stalls, or waits for a person
    Status {
        #[command(flatten)]
        consumer: Named,
        /// How long to wait; 0 for ever
        #[arg(long, value_name = "DURATION", default_value = "0", value_parser = timeout)]
        timeout: Duration,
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
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
    pub name: String,
}

#[derive(Debug, Args)]
pub(crate) struct GrowthOptions {
    /// The SuperStream
    #[arg(value_parser = stream_name, add = offering(STREAM_NAMES))]
    pub stream: String,
    /// The count that the producers have restarted on. Give it in a script that may run twice [default: the present one]
    #[arg(long, value_name = "N")]
    pub partitions: Option<usize>,
    /// How long to wait for Weir to record the barrier; 0 for ever
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = timeout)]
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
    /// How long each step may take; 0 for ever
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = timeout)]
    pub timeout: Duration,
}

#[derive(Debug, Args)]
pub(crate) struct StatusOptions {
    /// The SuperStreamConsumer [default: a row for each]
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
    pub name: Option<String>,
    /// List the consumers of every namespace
    #[arg(short = 'A', long, conflicts_with = "name")]
    pub all_namespaces: bool,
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
    /// With further columns, and no name cut short
    Wide,
    Json,
    Yaml,
}

#[derive(Debug, Args)]
pub(crate) struct PeekOptions {
    /// The SuperStreamConsumer
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
    pub name: String,
    /// The routing key of the partition
    #[arg(long, required_unless_present = "dead_letters")]
    pub key: Option<String>,
    /// Show the dead letters that wait: all, or those of --key
    #[arg(long)]
    pub dead_letters: bool,
    /// Begin at this offset, or at the letter of this number
    #[arg(long, value_name = "N")]
    pub offset: Option<u64>,
    /// How many to show, up to 1000 [default: 1, or 20 letters]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_SHOWN))]
    pub count: Option<u32>,
    /// The format
    #[arg(short, long, default_value = "text")]
    pub output: PeekFormat,
    /// Log in with this Secret, which has the keys streamUri, username and password [default: that of delivery]
    #[arg(long, value_name = "NAME", value_parser = |text: &str| check_object_name(text).map(|()| text.to_owned()))]
    pub secret: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum PeekFormat {
    Text,
    Json,
    /// The exact body of one message
    Raw,
}

#[derive(Debug, Args)]
pub(crate) struct SetAsideOptions {
    /// The SuperStreamConsumer
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
    pub name: String,
    /// The routing key of the partition
    #[arg(long)]
    pub key: String,
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct RedriveOptions {
    /// The SuperStreamConsumer
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
    pub name: String,
    /// Show this many of the oldest letters, up to 1000, and drop them instead
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_SHOWN))]
    pub discard: Option<u32>,
    /// Do not ask before a discard
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Selection {
    /// The SuperStreamConsumer
    #[arg(value_parser = name, add = offering(CONSUMER_NAMES))]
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
    /// How long the pods may take to stop; 0 for a day. After that the reset expires, and stores nothing
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = timeout)]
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
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = |text: &str| moment::parse(text, Timestamp::now()))]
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
    without_kind(text, &["ssc", "superstreamconsumer", "superstreamconsumers"], GROUP)
}

fn stream_name(text: &str) -> Result<String, String> {
    without_kind(text, &["sst", "superstream", "superstreams"], GROUP)
}

fn operator_stream_name(text: &str) -> Result<String, String> {
    without_kind(text, &["superstream", "superstreams"], "rabbitmq.com")
}

/// kubectl prints and takes `KIND/NAME`, where the kind may have its version and its group.
fn without_kind(text: &str, kinds: &[&str], group: &str) -> Result<String, String> {
    let name = match text.split_once('/') {
        None => text,
        Some((written, name)) => {
            let written = written.to_lowercase();
            let (kind, rest) = written.split_once('.').unwrap_or((&written, group));
            if !kinds.contains(&kind) || rest.trim_start_matches("v1alpha1.") != group {
                return Err(format!("this command takes NAME or {}/NAME", kinds.join("/NAME or ")));
            }
            name
        }
    };
    check_object_name(name).map(|()| name.to_owned())
}

/// As in kubectl, a bare number is seconds, and zero is no limit.
fn timeout(text: &str) -> Result<Duration, String> {
    let duration = parse_duration(text).or_else(|_| parse_duration(&format!("{text}s")))?;
    Ok(if duration.is_zero() { NO_LIMIT } else { duration })
}

fn offering(placeholder: &'static str) -> ArgValueCompleter {
    ArgValueCompleter::new(move |_: &OsStr| vec![CompletionCandidate::new(placeholder)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_its_kind_as_kubectl_writes_it() {
        let kinds =
            ["", "ssc/", "SuperStreamConsumer/", "superstreamconsumers.weir.dev/", "ssc.v1alpha1.weir.dev/"];
        for kind in kinds {
            assert_eq!(name(&format!("{kind}app")).as_deref(), Ok("app"), "{kind}");
        }
        for other in ["deployment/app", "ssc.example.com/app", "sst/app"] {
            assert!(name(other).unwrap_err().contains("takes NAME or ssc/NAME"), "{other}");
        }
        assert!(stream_name("superstream.rabbitmq.com/orders").is_err());
    }

    #[test]
    fn a_timeout_of_zero_is_no_limit() {
        let seconds =
            ["0", "0s", "5", "1m30s", "soon", "-1"].map(|text| timeout(text).ok().map(|it| it.as_secs()));
        let for_ever = Some(NO_LIMIT.as_secs());
        assert_eq!(seconds, [for_ever, for_ever, Some(5), Some(90), None, None]);
    }
}
