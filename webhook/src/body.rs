//! Reading a request's body within the limits.

use axum::{
    body::HttpBody,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
};
use futures::StreamExt;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

use crate::limits::{MAX_BODY_BYTES, MAX_BYTES_IN_FLIGHT, READ_TIMEOUT};

/// Nearly every review is smaller than this, and waits for no other.
const SMALL_BODY_BYTES: usize = 16 << 10;
const LARGE_BODY_BYTES: usize = 256 << 10;
static BYTES_IN_FLIGHT: Semaphore = Semaphore::const_new(MAX_BYTES_IN_FLIGHT);

/// Why a request got no review.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the Content-Type must be application/json")]
    ContentType,
    #[error("the body is over the limit of {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("the body was not read within {} s", READ_TIMEOUT.as_secs())]
    Stalled,
    #[error("other requests have kept the {} MiB for bodies in use; try again", MAX_BYTES_IN_FLIGHT >> 20)]
    Busy,
    #[error("the body broke off")]
    Broken,
    #[error("the body is not an admission.k8s.io/v1 AdmissionReview: {0}")]
    Malformed(String),
    #[error("the review was cut short")]
    Interrupted,
}

impl Refusal {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::ContentType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Broken | Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Interrupted => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

#[derive(Default)]
pub(crate) struct Body {
    pub bytes: Vec<u8>,
    /// Its share of the bytes in flight, unless it is small.
    permit: Option<SemaphorePermit<'static>>,
}

impl Body {
    pub(crate) async fn read(request: Request) -> Result<Self, Refusal> {
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|value| value.split(';').next()).unwrap_or_default();
        if !media_type.trim().eq_ignore_ascii_case("application/json") {
            return Err(Refusal::ContentType);
        }
        if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(Refusal::TooLarge);
        }
        let announced = request.body().size_hint().exact().map(|length| length as usize);
        let (mut body, deadline) = (Self::default(), Instant::now() + READ_TIMEOUT);
        // A body that must wait does so unread, and takes no memory here.
        if let Some(length) = announced.filter(|length| *length > SMALL_BODY_BYTES) {
            body.reserve(length, deadline).await?;
        }
        let mut chunks = request.into_body().into_data_stream();
        while let Some(chunk) = timeout_at(deadline, chunks.next()).await.or(Err(Refusal::Stalled))? {
            let chunk = chunk.or(Err(Refusal::Broken))?;
            let length = body.bytes.len() + chunk.len();
            if length > MAX_BODY_BYTES {
                return Err(Refusal::TooLarge);
            }
            if length > SMALL_BODY_BYTES && body.permit.is_none() {
                body.reserve(MAX_BODY_BYTES, deadline).await?;
            }
            body.bytes.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    async fn reserve(&mut self, bytes: usize, deadline: Instant) -> Result<(), Refusal> {
        let permit = BYTES_IN_FLIGHT.acquire_many(bytes.try_into().unwrap_or(u32::MAX));
        self.permit = timeout_at(deadline, permit).await.or(Err(Refusal::Busy))?.ok();
        self.bytes.reserve_exact(bytes.saturating_sub(self.bytes.len()));
        Ok(())
    }

    pub(crate) fn is_large(&self) -> bool {
        self.bytes.len() > LARGE_BODY_BYTES
    }
}
