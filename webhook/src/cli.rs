//! The command line.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Weir's admission webhook: stores defaults in Weir's resources, and denies what would
/// lose or scramble messages.
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: ServeOptions,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the same defaults and rules on files, with no cluster.
    ///
    /// Exits with 0 when all would be admitted, with 1 when not, and with 2 when the input cannot be read.
    Check(CheckOptions),
}

#[derive(Debug, Args)]
pub struct ServeOptions {
    /// Where to serve /mutate and /validate, over TLS; [::] is every IPv6 and IPv4 address
    #[arg(long, env = "WEIR_LISTEN", value_name = "ADDRESS", default_value = "[::]:9443")]
    pub listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics, over plain HTTP; [::] is every IPv6 and IPv4 address
    #[arg(long, env = "WEIR_METRICS_LISTEN", value_name = "ADDRESS", default_value = "[::]:8080")]
    pub metrics_listen: SocketAddr,
    /// The certificate and its chain, as PEM; reloaded when it changes [required]
    #[arg(long, env = "WEIR_TLS_CERT_FILE", value_name = "FILE")]
    pub tls_cert_file: Option<PathBuf>,
    /// Its private key, as PKCS#1, PKCS#8 or SEC1 PEM [required]
    #[arg(long, env = "WEIR_TLS_KEY_FILE", value_name = "FILE")]
    pub tls_key_file: Option<PathBuf>,
    /// How long to keep serving after SIGTERM, while the Service stops sending requests here
    #[arg(long, env = "WEIR_SHUTDOWN_DELAY", value_name = "DURATION", default_value = "5s")]
    #[arg(value_parser = weir_shared::units::parse_duration)]
    pub shutdown_delay: Duration,
    /// How to write logs
    #[arg(long, env = "WEIR_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: Format,
    /// The least level to log: error, warn, info or debug
    #[arg(long, env = "WEIR_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

#[derive(Debug, Args)]
pub struct CheckOptions {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The previous manifests, as a path or a git revision, so that the rules for updates run too; may be repeated
    #[arg(long, env = "WEIR_AGAINST", value_name = "PATH|REVISION")]
    pub against: Vec<PathBuf>,
    /// Exit with 1 on a warning too
    #[arg(long, env = "WEIR_DENY_WARNINGS")]
    pub deny_warnings: bool,
    /// The namespace of objects that name none
    #[arg(long, short, env = "WEIR_NAMESPACE", default_value = "default")]
    pub namespace: String,
    /// How to print the findings
    #[arg(long, short, env = "WEIR_OUTPUT", value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Text,
    Json,
}
