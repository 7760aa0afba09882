//! A place for the dead letters of the consumer `app`.

use super::{prelude::*, user::User};

/// The part of a consumer's spec that sends its letters to `failed`.
pub(crate) fn dead_letter() -> Value {
    json!({"delivery": {"deadLetter": {"superStreamReference": {"name": "failed"}}}})
}

pub(crate) async fn create_failed(t: &Scene) -> Result<Value> {
    t.stream("failed", json!({"partitions": 1})).await?;
    t.ready(STREAM, "failed").await
}

/// The consumer `app`, once it counts this many letters.
pub(crate) async fn letters_wait(t: &Scene, count: usize) -> Result<Value> {
    t.when(CONSUMER, "app", |it| it["status"]["deadLetters"]["count"] == count).await
}

pub(crate) async fn peeked(user: &User<'_>, words: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_str(&user.weir(&format!("peek app {words} -o json")).run().await?)?)
}
