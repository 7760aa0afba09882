//! The two kinds of lab.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Nodes {
    Real,
    Simulated,
}
