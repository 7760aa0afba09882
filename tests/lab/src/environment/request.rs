//! What kind of lab to start.

use clap::{ArgAction, Args};
use serde::{Deserialize, Serialize};

use super::{broker::MAX_NODES, nodes::Nodes};

#[derive(Args, Clone, Copy)]
pub struct Setup {
    /// Real nodes run containers, and need Linux and root [default: real where that can work]
    #[arg(long, env = "WEIR_LAB_NODES")]
    pub nodes: Option<Nodes>,
    /// With more than one, the broker is a cluster behind one round-robin address
    #[arg(long, env = "WEIR_LAB_BROKER_NODES", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_NODES)))]
    pub broker_nodes: u8,
    /// Build Weir with optimisations
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true")]
    pub release: bool,
}

impl Setup {
    pub fn request(self, name: &str, purpose: Purpose) -> Request<'_> {
        Request { name, purpose, setup: self }
    }
}

pub struct Request<'a> {
    /// A checkout has at most one lab of each name.
    pub name: &'a str,
    pub purpose: Purpose,
    pub setup: Setup,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// For a person to work in. Any other lab ends with the process that started it, however that ends.
    Standing,
    Demo,
    Tests,
    /// The soak and the benchmarks, whose logs are always kept.
    Measuring,
}

impl Purpose {
    pub(super) fn controller_flags(self) -> &'static [&'static str] {
        match self {
            Self::Standing | Self::Demo | Self::Measuring => &[],
            // A consumer is planned only when it is woken, so that a lost wake-up shows.
            Self::Tests => {
                &["--consumer-resync=1h", "--resync=5s", "--quiet-window=30s", "--poll-interval=1s"]
            }
        }
    }
}
