pub mod amqp;
pub mod amqp10;
pub mod controller;
pub mod harness;
pub mod policy;
pub mod programs;
pub mod proxy;
pub mod relay;
pub mod topology_operator;
pub mod user;

/// What nearly every test needs.
pub mod prelude {
    pub use anyhow::{Context, Result, ensure};
    pub use serde_json::{Value, json};
    pub use weir_lab::{
        api::*,
        assert_holds, checkout,
        command::{Output, Run, command, kubectl},
        fuse::Fuse,
        messages,
        promises::Limits,
        scene::{Pods, Scene, image, simulated, uid},
        wait::eventually,
    };

    pub(crate) use super::harness::cases;
    pub use super::harness::{Case, Company::*};
}
