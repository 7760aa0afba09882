//! Every decision about a super stream. Nothing here does I/O or reads a clock.
//!
//! A super stream is built, and deleted, in rounds. Each round is read back from the broker before the next is
//! planned, and every write is harmless to repeat.
//!
//! ```text
//! keep:    adoption ─► topology ─► repair ─► retention ─► status
//! delete:  the exchange ─► the streams ─► the policies
//! ```

pub mod adoption;
pub mod deletion;
#[cfg(test)]
mod examples;
pub mod explain;
mod observed;
#[cfg(test)]
mod properties;
pub mod repair;
pub mod retention;
pub mod status;
mod topology;
mod write;

use adoption::Claims;
pub use observed::Observed;
use status::Outcome;
use weir_shared::{
    condition::Why,
    fault::summarise,
    object::Subject,
    reason::Reason,
    stream::{Stream, SuperStreamStatus},
};
pub use write::Write;

/// The next thing to do for a SuperStream that is not being deleted.
#[derive(Debug, PartialEq)]
pub enum Round {
    Build {
        /// What status must say before the writes are made.
        report_first: Option<Why<Reason>>,
        writes: Vec<Write>,
    },
    /// If one of these fails, the super stream is Ready all the same.
    SetRetention(Vec<Write>),
    Report(Outcome),
}

pub fn parse(subject: Subject) -> Result<Stream, Why<Reason>> {
    Stream::parse(subject).map_err(|faults| {
        let message =
            format!("nothing changes on the broker until the spec is corrected: {}", summarise(&faults));
        Why::new(Reason::InvalidSpec, message)
    })
}

pub fn keep(stream: &Stream, status: &SuperStreamStatus, observed: &Observed, claims: &Claims) -> Round {
    match missing_parts(stream, status, observed, claims) {
        Err(why) => return Round::Report(Outcome::NotReady(why)),
        Ok(writes) if writes.is_empty() => {}
        Ok(writes) => return Round::Build { report_first: repair::warning(status, &writes), writes },
    }
    let retention = retention::plan(stream, observed);
    if !retention.writes.is_empty() {
        return Round::SetRetention(retention.writes);
    }
    Round::Report(Outcome::Ready(stream.topology.clone(), retention.condition))
}

fn missing_parts(
    stream: &Stream,
    status: &SuperStreamStatus,
    observed: &Observed,
    claims: &Claims,
) -> Result<Vec<Write>, Why<Reason>> {
    let conflict =
        |problem| Why::new(Reason::Conflict, format!("{problem}; Weir changes nothing until then"));
    adoption::check_rivals(stream, status, claims).map_err(conflict)?;
    let bound = topology::bound_positions(&stream.topology, observed).map_err(conflict)?;
    adoption::check_marks(&claims.me.address, stream, observed)?;
    Ok(topology::next_round(&claims.me.address, stream, observed, &bound))
}
