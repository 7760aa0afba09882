//! The command line. The controller and the plugin write it, so it is no interface for users.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use weir_shared::{
    consumer::Delivery,
    fault::summarise,
    sidecar::{CONTROL_FOLDER, LOGIN_FOLDER, dialogue},
};

/// Weir's sidecar: reads partitions of a super stream, posts each message to a handler, and stores the offsets.
///
/// The controller adds it to the pods of a consumer that has spec.delivery.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Cli {
    /// The folder of the socket through which the running sidecar is reached
    #[arg(long, global = true, value_name = "FOLDER", default_value = CONTROL_FOLDER)]
    pub(crate) control: PathBuf,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Delivers messages until SIGTERM
    Run(Box<Options>),
    /// Has the running sidecar finish its requests, store its offsets and let go of its partitions, and waits for that
    Stop,
    /// Passes the plugin's requests to the running sidecar
    #[command(name = dialogue::ASK)]
    Ask,
    /// Gives the plugin messages to show
    #[command(name = dialogue::PEEK)]
    Peek(Access),
    /// Gives the plugin the dead letters that wait, and keeps the place among them
    #[command(name = dialogue::TAKE_LETTERS)]
    TakeLetters(Access),
    /// Does nothing until it is told to stop
    #[command(name = dialogue::IDLE)]
    Idle,
}

#[derive(Debug, Args)]
pub(crate) struct Access {
    /// The folder in which the connection Secret is mounted
    #[arg(long, value_name = "FOLDER", default_value = LOGIN_FOLDER)]
    pub login: PathBuf,
    /// How many bytes of memory the container may use
    #[arg(long, env = "WEIR_MEMORY_LIMIT", value_name = "BYTES", default_value_t = 256 << 20)]
    pub memory_limit: u64,
}

impl Access {
    /// There must be room for a chunk, a batch that is unpacked from it, and the request for a message of that.
    pub(crate) fn max_chunk_bytes(&self) -> u32 {
        (self.memory_limit / 4).try_into().unwrap_or(u32::MAX)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// The consumer's spec.delivery, as JSON
    #[arg(long, value_name = "JSON", value_parser = delivery)]
    pub delivery: Delivery,
    #[command(flatten)]
    pub access: Access,
    /// The vhost of the super stream
    #[arg(long)]
    pub vhost: String,
    /// The name to store offsets under
    #[arg(long, value_name = "NAME")]
    pub consumer_name: String,
    /// A stream to read, and its routing key, as a JSON list of two; give it once for each partition
    #[arg(long = "partition", value_name = "JSON", required = true, value_parser = partition)]
    pub partitions: Vec<Partition>,
    /// Share the partitions with other pods, as a single active consumer of this super stream
    #[arg(long, value_name = "SUPER_STREAM")]
    pub balanced: Option<String>,
    /// The stream that takes the letters of delivery.deadLetter
    #[arg(long, value_name = "STREAM")]
    pub dead_letters: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    pub stream: String,
    pub routing_key: String,
}

fn delivery(json: &str) -> Result<Delivery, String> {
    let written = serde_json::from_str(json).map_err(|error| error.to_string())?;
    Delivery::parse(&written).map_err(|faults| summarise(&faults))
}

fn partition(json: &str) -> Result<Partition, serde_json::Error> {
    serde_json::from_str(json).map(|(stream, routing_key)| Partition { stream, routing_key })
}
