//! Reads the other SuperStreams that may want the same super stream.

use kube::ResourceExt;
use weir_shared::{
    condition::{self, ConditionType::Ready},
    object::{ObjectKey, Stored},
    stream::{Ownership, Stream, SuperStream},
};

use super::{
    known::{KnownStream, place},
    plan::{MarkOwner, Observed, Others, Senior, adoption, claim},
};
use crate::runtime::{api::Cluster, cache::Cache, errors::StepError};

pub(crate) async fn read(
    cluster: &Cluster,
    cache: &Cache<KnownStream>,
    me: &ObjectKey,
    stream: &Stream,
    observed: &Observed,
) -> Result<Others, StepError> {
    let mut others = Others::default();
    for other in adoption::named(me, observed) {
        let owner = mark_owner(cluster, &other).await?;
        others.named.insert(other, owner);
    }
    if stream.adopt {
        cache.listed().await;
        others.seniors.extend(cache.by_index(&place(&stream.topology)).iter().filter_map(|it| senior(it)));
    }
    Ok(others)
}

async fn mark_owner(cluster: &Cluster, mark: &ObjectKey) -> Result<MarkOwner, StepError> {
    match cluster.api::<Stored<SuperStream>>(&mark.namespace).get_opt(&mark.name).await {
        Ok(None) => Ok(MarkOwner::Gone),
        Ok(Some(other)) => {
            Ok(Stream::parse(other.subject()).map_or(MarkOwner::Unknown, |it| MarkOwner::Keeps(it.topology)))
        }
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(MarkOwner::Unknown),
        Err(error) => Err(StepError::new(format!("read SuperStream {mark}"), error)),
    }
}

fn senior(KnownStream { object, status, .. }: &KnownStream) -> Option<Senior> {
    let status = status.as_ref().filter(|status| object.spec["adopt"] == true && claim::is_senior(status))?;
    Some(Senior {
        created_at: object.creation_timestamp().map(|time| time.0),
        address: ObjectKey::of(&object.metadata),
        is_refused: status.ownership == Some(Ownership::Unclaimed),
        is_ready: condition::is_true(&status.conditions, Ready),
    })
}
