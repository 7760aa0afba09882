//! The peer of the webhook: the same server, with a handler that only says yes, and returns a patch that it was given.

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

fn allow(review: &Review, mut response: Value) -> Json<Value> {
    (response["uid"], response["allowed"]) = (json!(review.request.uid), json!(true));
    Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
}

pub(crate) fn serve(arguments: &[String]) -> Result<ExitCode> {
    let [address, chain, key, patch] = arguments else {
        anyhow::bail!("give an address, a certificate, a key and a patch")
    };
    let patched = json!({"patchType": "JSONPatch", "patch": patch});
    let router = Router::new()
        .route("/mutate", post(async move |Json(review)| allow(&review, patched)))
        .route("/validate", post(async |Json(review)| allow(&review, json!({}))));
    tokio::runtime::Runtime::new()?.block_on(async {
        server::serve(
            tokio::net::TcpListener::bind(address).await?,
            Certificate::follow(chain.into(), key.into()),
            router,
            std::future::pending(),
        )
        .await?;
        Ok(ExitCode::SUCCESS)
    })
}
