//! The peer of the webhook: the same server, with a handler that only says yes.

use std::process::ExitCode;

use anyhow::Result;
use axum::{Json, Router, routing::post};
use serde::Deserialize;
use serde_json::{Value, json};
use weir_webhook::{certificate::Certificate, server};

#[derive(Deserialize)]
struct Review {
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    uid: String,
}

async fn allow(Json(review): Json<Review>) -> Json<Value> {
    Json(
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": review.request.uid, "allowed": true}}),
    )
}

pub fn serve(arguments: &[String]) -> Result<ExitCode> {
    let [address, chain, key] = arguments else { anyhow::bail!("give an address, a certificate and a key") };
    tokio::runtime::Runtime::new()?.block_on(async {
        let (listener, router) =
            (tokio::net::TcpListener::bind(address).await?, Router::new().fallback(post(allow)));
        server::serve(
            listener,
            Certificate::follow(chain.into(), key.into()),
            router,
            std::future::pending(),
        )
        .await?;
        Ok(ExitCode::SUCCESS)
    })
}
