//! Hands out the dead letters that wait, and keeps the place among them.
//!
//! The place passes a letter only once it is settled, or the broker has confirmed its copy. So an end at any step loses none.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use weir_broker::stream::{Browser, Login, Publisher};
use weir_shared::sidecar::dialogue::{Blob, Claim, Letter, Source, Verdict};

use super::{caller::Caller, error::Error, messages::Messages};
use crate::{cli::Access, decode::letter};

const SIGN_OF_LIFE: Duration = Duration::from_secs(10);

pub(crate) async fn take_letters(access: &Access, caller: &mut Caller) -> Result<(), Error> {
    let claim: Claim = caller.hear().await?;
    let login = Login::read(&claim.place.secret, &access.login)?;
    let mut browser =
        Browser::connect(&login, &claim.place.vhost, &claim.place.stream, access.max_chunk_bytes()).await?;
    let outcome = hand_out(&claim, access, &mut browser, caller).await;
    // The claim is free by the time that the caller hears of the end.
    browser.close().await;
    outcome
}

async fn hand_out(
    Claim { place, patience_seconds }: &Claim,
    access: &Access,
    browser: &mut Browser,
    caller: &mut Caller,
) -> Result<(), Error> {
    if !browser.claim(&place.name).await? {
        return Err(Error::Claimed);
    }
    let mut letters = Messages::begin(browser, &place.name, None, access.max_chunk_bytes()).await?;
    while let Some(stored) = letters.next(browser).await? {
        let source = letter::read(&stored.bytes).map(|(source, _)| source);
        caller.tell(Letter { id: stored.id(), source, bytes: Blob(stored.bytes.clone()) })?;
        let verdict = timeout(Duration::from_secs(*patience_seconds), await_verdict(browser, caller)).await;
        if let Verdict::Again(reason) = verdict.or(Err(Error::Forsaken))?? {
            let renewed = reason.and_then(|reason| {
                let (source, message) = letter::read(&stored.bytes)?;
                Some(letter::write(
                    &message.bytes,
                    &Source { reason, set_aside_at: Timestamp::now(), ..source },
                ))
            });
            let login = Login::read(&place.secret, &access.login)?;
            let mut publisher = Publisher::connect(&login, &place.vhost, &place.stream).await?;
            publisher.publish(renewed.as_deref().unwrap_or(&stored.bytes)).await?;
            publisher.close().await;
        }
        // In a stream that was made anew, this offset would pass letters that nobody has seen.
        if !browser.has_claim().await? {
            return Err(Error::ClaimLost);
        }
        browser.store(&place.name, stored.offset).await?;
    }
    Ok(())
}

async fn await_verdict(browser: &mut Browser, caller: &mut Caller) -> Result<Verdict, Error> {
    loop {
        tokio::select! {
            verdict = caller.hear() => return verdict,
            () = sleep(SIGN_OF_LIFE) => browser.extent().await?,
        };
    }
}
