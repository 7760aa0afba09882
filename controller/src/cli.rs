//! The command line.

use std::{net::SocketAddr, time::Duration};

use clap::{Parser, ValueEnum, builder::NonEmptyStringValueParser};
use weir_shared::{
    naming::{check_namespace, check_object_name, is_qualified_name},
    units::parse_duration,
};

/// Weir's controller: keeps super streams on their brokers, and the pods that read them running.
///
/// It uses its service account in a cluster, and otherwise KUBECONFIG or ~/.kube/config.
#[derive(Clone, Debug, Parser)]
#[command(version)]
pub struct Options {
    /// Which reconcilers to run; consumers needs streams
    #[arg(long, env = "WEIR_CONTROLLERS", value_delimiter = ',', default_value = "streams,consumers")]
    pub controllers: Vec<Controller>,
    /// The namespaces to serve, separated by commas [default: all]
    #[arg(long, env = "WEIR_WATCH_NAMESPACES", value_name = "NAMESPACES", value_delimiter = ',')]
    #[arg(value_parser = namespace)]
    pub watch_namespaces: Vec<String>,
    /// How often each super stream is compared with its broker
    #[arg(long, env = "WEIR_RESYNC", value_name = "DURATION", default_value = "60s", value_parser = interval)]
    pub resync: Duration,
    /// How often a consumer is planned though nothing about it has changed [default: as --resync]
    #[arg(long, env = "WEIR_CONSUMER_RESYNC", value_name = "DURATION", value_parser = interval)]
    pub consumer_resync: Option<Duration>,
    /// How often each vhost's readers and lag are read
    #[arg(long, env = "WEIR_POLL_INTERVAL", value_name = "DURATION", default_value = "5s", value_parser = interval)]
    pub poll_interval: Duration,
    /// How long lag must stay low before targetLag takes pods away
    #[arg(long, env = "WEIR_QUIET_WINDOW", value_name = "DURATION", default_value = "5m", value_parser = interval)]
    pub quiet_window: Duration,
    /// The annotation that names a consumer's update group
    #[arg(long, env = "WEIR_UPDATE_SYNC_GROUP_KEY", value_name = "KEY", default_value = "update-sync-group")]
    #[arg(value_parser = annotation_key)]
    pub update_sync_group_key: String,
    /// The image of delivery's sidecars [default: that of the pod named by --pod-name]
    #[arg(long, env = "WEIR_SIDECAR_IMAGE", value_name = "IMAGE", value_parser = NonEmptyStringValueParser::new())]
    pub sidecar_image: Option<String>,
    /// The controller's own pod; the install sets it
    #[arg(long, env = "WEIR_POD_NAME", value_name = "NAME", value_parser = object_name)]
    pub pod_name: Option<String>,
    /// The Lease that elects the leader; controllers that serve different namespaces each need their own
    #[arg(long, env = "WEIR_LEASE_NAME", value_name = "NAME", default_value = "weir-controller")]
    #[arg(value_parser = object_name)]
    pub lease_name: String,
    /// That Lease's namespace
    #[arg(long, env = "WEIR_LEASE_NAMESPACE", value_name = "NAMESPACE", default_value = "weir-system")]
    #[arg(value_parser = namespace)]
    pub lease_namespace: String,
    /// How long after a leader's last word another may take over; the leader stops at two thirds of it
    #[arg(long, env = "WEIR_LEASE_DURATION", value_name = "DURATION", default_value = "15s", value_parser = interval)]
    pub lease_duration: Duration,
    /// Where to serve /healthz, /readyz and /metrics, over plain HTTP; [::] is every IPv6 and IPv4 address
    #[arg(long, env = "WEIR_METRICS_LISTEN", value_name = "ADDRESS", default_value = "[::]:8081")]
    pub metrics_listen: SocketAddr,
    /// How to write logs
    #[arg(long, env = "WEIR_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// The least level to log: error, warn, info or debug
    #[arg(long, env = "WEIR_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Controller {
    Streams,
    Consumers,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn interval(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?).filter(|it| it.as_secs() >= 1).ok_or_else(|| "write at least 1s".to_owned())
}

fn namespace(text: &str) -> Result<String, String> {
    check_namespace(text.trim()).map(|()| text.trim().to_owned())
}

fn object_name(text: &str) -> Result<String, String> {
    check_object_name(text).map(|()| text.to_owned())
}

fn annotation_key(text: &str) -> Result<String, String> {
    let key = is_qualified_name(text).then(|| text.to_owned());
    key.ok_or_else(|| "write an annotation's key, such as example.com/update-group".to_owned())
}
