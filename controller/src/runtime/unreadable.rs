//! An object whose status Weir cannot read.
//!
//! Status holds the confirmed partitions and the record of a rollout, so Weir must not take it for an empty one.
//! It only replaces the conditions, which also cures a fault that lay in them.

use kube::core::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};
use weir_shared::{
    condition::{self, Condition, Why},
    reason::Reason,
};

use super::{
    api::{ApiClient, Namespaced},
    errors::StepError,
};
use crate::clock;

/// Writes the report, unless it is there, and gives its conditions.
pub(crate) async fn report<K: Namespaced>(
    api_client: &ApiClient,
    metadata: &ObjectMeta,
    status: &Value,
) -> Result<Vec<Condition>, StepError> {
    let message = "another program has written a value into status that Weir cannot read, such as a time in the year \
                   9999. Weir changes nothing until it is corrected, with `kubectl edit --subresource=status`";
    let previous = Vec::<Condition>::deserialize(&status["conditions"]).unwrap_or_default();
    let generation = metadata.generation.unwrap_or(0);
    let why = Why::new(Reason::StatusUnreadable, message);
    let conditions = condition::stalled(&previous, &why, generation, clock::now());
    if conditions != previous {
        let mut fields = status.as_object().cloned().unwrap_or_default();
        fields.insert("conditions".to_owned(), json!(conditions));
        fields.insert("observedGeneration".to_owned(), json!(generation));
        let written = api_client.write_status::<K>(metadata, &fields).await;
        written.map_err(|error| StepError::new("write the status", error))?;
        tracing::warn!("the status cannot be read");
    }
    Ok(conditions)
}
