//! Reads the other SuperStreams that may want the same super stream.

use kube::ResourceExt;
use weir_planner::stream::{
    inputs::{MarkOwner, UnclaimedAdopter},
    is_unclaimed_adopter,
};
use weir_shared::{
    condition::{self, ConditionType::Ready},
    object::{ObjectKey, Stored},
    stream::{Ownership, Stream, SuperStream},
};

use super::known::KnownStream;
use crate::runtime::api::ApiClient;

pub(super) async fn mark_owner(api_client: &ApiClient, mark: &ObjectKey) -> kube::Result<MarkOwner> {
    match api_client.api::<Stored<SuperStream>>(&mark.namespace).get_opt(&mark.name).await {
        Ok(None) => Ok(MarkOwner::Gone),
        Ok(Some(other)) => {
            Ok(Stream::parse(other.subject()).map_or(MarkOwner::Unknown, |it| MarkOwner::Keeps(it.topology)))
        }
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(MarkOwner::Unknown),
        Err(error) => Err(error),
    }
}

pub(super) fn unclaimed_adopter(
    KnownStream { object, status, .. }: &KnownStream,
) -> Option<UnclaimedAdopter> {
    let status =
        status.as_ref().filter(|status| object.spec["adopt"] == true && is_unclaimed_adopter(status))?;
    Some(UnclaimedAdopter {
        created_at: object.creation_timestamp().map(|time| time.0),
        key: ObjectKey::of(&object.metadata),
        is_refused: status.ownership == Some(Ownership::Unclaimed),
        is_ready: condition::is_true(&status.conditions, Ready),
    })
}
