pub(crate) mod amqp;
pub(crate) mod amqp10;
pub(crate) mod batch;
pub(crate) mod controller;
pub(crate) mod handler;
pub(crate) mod harness;
pub(crate) mod letters;
pub(crate) mod policy;
pub(crate) mod proxy;
pub(crate) mod readers;
pub(crate) mod relay;
pub(crate) mod release;
pub(crate) mod topology_operator;
pub(crate) mod tunnel;
pub(crate) mod user;

/// What nearly every test needs.
pub(crate) mod prelude {
    pub(crate) use anyhow::{Context, Result, ensure};
    pub(crate) use jiff::Timestamp;
    pub(crate) use serde_json::{Value, json};
    pub(crate) use weir_lab::{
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
    pub(crate) use super::harness::{Case, Company::*};
}
