//! Shows messages, and moves no offset.

use weir_broker::stream::{Browser, Login};
use weir_shared::sidecar::dialogue::{Query, Shown, Subject};

use super::{caller::Caller, error::Error, messages::Messages};
use crate::{cli::Access, decode::shown};

pub(crate) async fn peek(access: &Access, caller: &mut Caller) -> Result<(), Error> {
    let Query { place, from, mut count, subject } = caller.hear().await?;
    let (login, max_bytes) = (Login::read(&place.secret, &access.login)?, access.max_chunk_bytes());
    let mut browser = Browser::connect(&login, &place.vhost, &place.stream, max_bytes).await?;
    let mut messages = Messages::begin(&mut browser, &place.name, from, max_bytes).await?;
    while count > 0
        && let Some(message) = messages.next(&mut browser).await?
    {
        let shown = match &subject {
            Subject::Messages => Some(shown::of_message(&message)),
            Subject::Letters(key) => Some(shown::of_letter(&message)).filter(|it| has_key(it, key.as_ref())),
        };
        if let Some(shown) = shown {
            caller.tell(shown)?;
            count -= 1;
        }
    }
    browser.close().await;
    Ok(())
}

fn has_key(letter: &Shown, wanted: Option<&String>) -> bool {
    wanted.is_none() || letter.source.as_ref().map(|source| &source.routing_key) == wanted
}
