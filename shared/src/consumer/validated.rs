//! A SuperStreamConsumer as the controller goes by it.

use super::{
    availability::{Budget, Strategy},
    progress::Progress,
    scaling::Assignment,
    service::Port,
    template::Template,
};
use crate::object::Address;

/// A SuperStreamConsumer whose spec passed every rule, with its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Consumer {
    pub stream: Address,
    /// The name that offsets are stored under.
    pub consumer_name: String,
    pub suspend: bool,
    pub assignment: Assignment,
    pub template: Template,
    pub strategy: Strategy,
    pub budget: Option<Budget>,
    pub service: Option<Vec<Port>>,
    /// Absent if it is turned off.
    pub progress: Option<Progress>,
}
