//! How a call to the simulated API server can fail.

use crate::driver::{self, FailureKind};

#[derive(Debug)]
pub(crate) enum Failure {
    Conflict,
    NoAnswer,
    Forbidden,
}

impl Failure {
    pub(crate) fn explain(&self) -> Option<driver::Failure> {
        let kind = match self {
            Self::Conflict => return None,
            Self::NoAnswer => FailureKind::Transient,
            Self::Forbidden => FailureKind::Forbidden,
        };
        Some(driver::Failure { kind, message: String::new() })
    }
}
