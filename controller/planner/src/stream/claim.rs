//! The claim to an adopted super stream, which keeps two resources from fighting over its retention.
//!
//! Arguments never change, so adoption cannot mark the parts. It declares an empty exchange that bears the mark
//! instead. The broker keeps the first writer's arguments, which decides a race. A claim is never deleted, as that
//! could not be made conditional: a successor declares the next in a numbered series, and the last one counts.

use serde_json::json;
use weir_shared::{
    digest,
    fault::word,
    naming::OWNER_ARGUMENT,
    object::ObjectKey,
    stream::{Ownership, SuperStreamStatus},
};

use super::{
    adoption::unmarked,
    checkpoint,
    inputs::{Context, UnclaimedAdopter},
    migrate,
    write::Write,
};

/// No more are read.
pub(crate) const MAX_CLAIMS: usize = 100;
/// Leaves room for the rest within the broker's 255.
const MAX_STEM_BYTES: usize = 220;

#[derive(Debug, PartialEq)]
pub(crate) enum Claim {
    /// This resource made every part.
    Needless,
    Held,
    ToStore(Write),
    /// With the cause and the remedy.
    Refused(String),
    /// This older resource goes first.
    Deferred(ObjectKey),
}

impl Claim {
    pub(crate) fn ownership(&self) -> Option<Ownership> {
        match self {
            Self::Needless => Some(Ownership::Made),
            Self::Held => Some(Ownership::Claimed),
            Self::Refused(_) => Some(Ownership::Unclaimed),
            Self::ToStore(_) | Self::Deferred(_) => None,
        }
    }
}

/// It begins as a partition's name does, so that the same permissions cover it.
pub(crate) fn name(super_stream: &str, index: usize) -> String {
    match super_stream.floor_char_boundary(MAX_STEM_BYTES) {
        end if end == super_stream.len() => format!("{super_stream}-weir-claim-{index}"),
        end => format!("{}-weir-claim-{}-{index}", &super_stream[..end], digest::of_texts([super_stream])),
    }
}

/// Whether a resource that adopts holds no claim, as it was confirmed before there were any, or may not store one.
pub fn is_unclaimed_adopter(status: &SuperStreamStatus) -> bool {
    let is_refused = !status.partitions.is_empty() && status.ownership == Some(Ownership::Unclaimed);
    (is_refused || migrate::predates_claims(status)) && !checkpoint::had_conflict(status)
}

/// For a super stream that no living resource contests.
pub(super) fn plan(cx: Context) -> Result<Claim, String> {
    let Context { me, stream, status, observed, attempts, .. } = cx;
    let (super_stream, claims) = (&stream.topology.name, &observed.claims);
    if unmarked(me, &stream.topology, observed).is_empty() {
        return Ok(Claim::Needless);
    }
    match observed.claimant() {
        Some(holder) if holder == me => return Ok(Claim::Held),
        // Only another Kubernetes cluster takes a claim from a living resource. Taking it back would never end.
        Some(holder) if status.ownership == Some(Ownership::Claimed) => {
            return Err(format!(
                "SuperStream {holder} of another Kubernetes cluster has claimed {}: delete one of the two. If that one \
                 is gone, delete exchange {} on the broker",
                word(super_stream),
                word(&name(super_stream, claims.len() - 1))
            ));
        }
        _ => {}
    }
    if let Some(adopter) = first_in_line(cx) {
        if !status.partitions.is_empty() || adopter.is_refused {
            return Ok(Claim::Deferred(adopter.key.clone()));
        }
        return Err(format!(
            "SuperStream {} adopted a super stream of this name first, and Weir has yet to learn whether it is the \
             same one: make that one Ready, or delete it",
            adopter.key
        ));
    }
    let name = name(super_stream, claims.len());
    Ok(match &attempts.claim_refusal {
        Some(error) => Claim::Refused(format!(
            "the broker refuses exchange {}, by which Weir claims an adopted super stream: {error}; give its user \
             configure permission on that name",
            word(&name)
        )),
        None => Claim::ToStore(Write::Claim { name, arguments: json!({OWNER_ARGUMENT: me.to_string()}) }),
    })
}

/// A new adopter waits for every unclaimed one. One of those waits only for one that cannot claim, or for an older one
/// that is Ready, and so is about to.
fn first_in_line<'a>(Context { me, status, others, .. }: Context<'a>) -> Option<&'a UnclaimedAdopter> {
    let is_ahead =
        |adopter: &&UnclaimedAdopter| status.partitions.is_empty() || adopter.is_ready || adopter.key == *me;
    let refused = others.unclaimed_adopters.iter().find(|adopter| adopter.is_refused);
    let first = refused.or_else(|| others.unclaimed_adopters.iter().filter(is_ahead).min());
    first.filter(|adopter| adopter.key != *me && status.ownership.is_none())
}
