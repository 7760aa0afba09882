//! Reading a request's body within the limits.

use axum::{
    body::HttpBody,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
};
use futures::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::limits::{MAX_BODY_BYTES, READ_TIMEOUT};

/// Nearly every review is far smaller than this, and never waits for a large one.
const ORDINARY_BODY: usize = 256 << 10;
static LARGE_BODIES: Semaphore = Semaphore::const_new(3);

/// Why a request got no review.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the Content-Type must be application/json")]
    ContentType,
    #[error("the body is over the limit of {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("the body was not read within {} s", READ_TIMEOUT.as_secs())]
    Stalled,
    #[error("the body broke off")]
    Broken,
    #[error("the body is not an admission.k8s.io/v1 AdmissionReview: {0}")]
    Malformed(String),
    #[error("the review was cut short")]
    Interrupted,
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::ContentType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stalled => StatusCode::REQUEST_TIMEOUT,
            Self::Broken | Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Interrupted => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

#[derive(Default)]
pub struct Body {
    pub bytes: Vec<u8>,
    /// Held for as long as a large body is in memory.
    permit: Option<SemaphorePermit<'static>>,
}

impl Body {
    pub async fn read(request: Request) -> Result<Self, Refusal> {
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|value| value.split(';').next()).unwrap_or_default();
        if !media_type.trim().eq_ignore_ascii_case("application/json") {
            return Err(Refusal::ContentType);
        }
        if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(Refusal::TooLarge);
        }
        tokio::time::timeout(READ_TIMEOUT, Self::collect(request)).await.unwrap_or(Err(Refusal::Stalled))
    }

    async fn collect(request: Request) -> Result<Self, Refusal> {
        let mut body = Self::default();
        let mut chunks = request.into_body().into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.or(Err(Refusal::Broken))?;
            let length = body.bytes.len() + chunk.len();
            if length > MAX_BODY_BYTES {
                return Err(Refusal::TooLarge);
            }
            if length > ORDINARY_BODY && body.permit.is_none() {
                body.permit = LARGE_BODIES.acquire().await.ok();
            }
            body.bytes.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub fn is_large(&self) -> bool {
        self.permit.is_some()
    }
}
