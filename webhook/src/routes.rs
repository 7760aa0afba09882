//! The routes of both ports.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{
        HeaderValue, StatusCode,
        header::{CONNECTION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tokio::sync::Semaphore;

use crate::{
    body::{Body, Refusal},
    certificate::Certificate,
    metrics::{self, Metrics},
    review::{Answer, Step, review},
};

/// Judging a large review can take many times its size in memory, so one is judged at a time.
static LARGE_REVIEWS: Semaphore = Semaphore::const_new(1);

pub(crate) struct App {
    certificate: Arc<Certificate>,
    metrics: Metrics,
    draining: AtomicBool,
}

impl App {
    pub(crate) fn new(certificate: Arc<Certificate>) -> Self {
        Self { certificate, metrics: Metrics::new(), draining: AtomicBool::new(false) }
    }

    pub(crate) fn begin_draining(&self) {
        self.draining.store(true, Ordering::Relaxed);
    }

    fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }
}

pub(crate) fn reviews(app: Arc<App>) -> Router {
    Router::new()
        .route("/mutate", post(|app, request| respond(Step::Mutate, app, request)))
        .route("/validate", post(|app, request| respond(Step::Validate, app, request)))
        .with_state(app)
}

pub(crate) fn probes(app: Arc<App>) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .with_state(app)
}

async fn respond(step: Step, State(app): State<Arc<App>>, request: Request) -> Response {
    let began = Instant::now();
    let answered = answer(step, request).await;
    app.metrics.record(step, answered.as_ref().ok(), began.elapsed());
    let mut response = match answered {
        Ok(answer) => {
            answer.log(step);
            Json(answer.into_review()).into_response()
        }
        Err(refusal) => {
            tracing::warn!(%refusal, "refused a request");
            (refusal.status(), format!("{refusal}\n")).into_response()
        }
    };
    // The API server keeps its connections alive, so only this moves it to another replica.
    if app.is_draining() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

async fn answer(step: Step, request: Request) -> Result<Answer, Refusal> {
    let body = Body::read(request).await?;
    let judge = move |body: Body| review(step, &body.bytes).map_err(Refusal::Malformed);
    if body.is_large() {
        // The turn goes with the work, which carries on though the client may leave.
        let turn = LARGE_REVIEWS.acquire().await;
        let work = move || (judge(body), turn).0;
        tokio::task::spawn_blocking(work).await.unwrap_or(Err(Refusal::Interrupted))
    } else {
        judge(body)
    }
}

async fn readiness(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    match (app.is_draining(), app.certificate.is_usable()) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        (false, false) => (StatusCode::SERVICE_UNAVAILABLE, "no usable certificate\n"),
        (false, true) => (StatusCode::OK, "ok\n"),
    }
}

async fn scrape(State(app): State<Arc<App>>) -> impl IntoResponse {
    let text = app.metrics.render(app.certificate.expires_at());
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text.or(Err(StatusCode::INTERNAL_SERVER_ERROR)))
}
