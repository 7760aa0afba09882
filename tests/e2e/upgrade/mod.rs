//! Taking over what earlier releases wrote. `tests/upgrade` has a recording for each version of the formats.

mod since_v1;
mod since_v2;
mod takeover;

pub(crate) use takeover::cases;
