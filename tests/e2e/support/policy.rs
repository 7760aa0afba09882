//! Somebody else's mutating webhook, in one test's namespace.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    Json, Router,
    extract::State,
    http::{Method, StatusCode},
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use weir_webhook::{certificate::Certificate, server};

use super::prelude::*;

pub(crate) enum Ruling {
    /// A JSON patch.
    Patch(Value),
    Fail,
    Hang,
}

type Rule = fn(&Value) -> Ruling;

pub(crate) struct Policy {
    reviews: Arc<AtomicUsize>,
}

impl Policy {
    /// Returns once `rule` decides on each new pod, and on each write of a budget or a Service.
    pub(crate) async fn install(t: &Scene, rule: Rule) -> Result<Self> {
        let reviews = Arc::new(AtomicUsize::new(0));
        let (listener, (chain, key)) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await?, t.lab.certificate());
        let hook = json!({
            "name": "policy.example.com",
            "clientConfig": {"url": format!("https://{}/", listener.local_addr()?), "caBundle": BASE64_STANDARD.encode(std::fs::read(&chain)?)},
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]},
                {"apiGroups": ["", "policy"], "apiVersions": ["v1"], "resources": ["services", "poddisruptionbudgets"], "operations": ["CREATE", "UPDATE"]},
            ],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": t.namespace()}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        });
        let router = Router::new().route("/", post(answer)).with_state((rule, reviews.clone()));
        tokio::spawn(server::serve(
            listener,
            Certificate::follow(chain, key),
            router,
            std::future::pending(),
        ));
        t.api.cluster().create(MUTATING, t.namespace(), json!({"webhooks": [hook]})).await?;
        is_reached(t, true).await?;
        Ok(Self { reviews })
    }

    pub(crate) fn reviews(&self) -> usize {
        self.reviews.load(Ordering::Relaxed)
    }

    pub(crate) async fn remove(self, t: &Scene) -> Result<()> {
        t.api.cluster().delete(MUTATING, t.namespace()).await?;
        is_reached(t, false).await
    }
}

async fn answer(
    State((rule, reviews)): State<(Rule, Arc<AtomicUsize>)>,
    Json(review): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let object = &review["request"]["object"];
    let patch = if name(object) == "probe" {
        json!([{"op": "add", "path": "/metadata/labels", "value": {"policy": "reached"}}])
    } else {
        reviews.fetch_add(1, Ordering::Relaxed);
        match rule(object) {
            Ruling::Patch(patch) => patch,
            Ruling::Fail => return Err(StatusCode::INTERNAL_SERVER_ERROR),
            Ruling::Hang => std::future::pending().await,
        }
    };
    let patch = BASE64_STANDARD.encode(patch.to_string());
    let response =
        json!({"uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    Ok(Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})))
}

async fn is_reached(t: &Scene, expected: bool) -> Result<()> {
    eventually("the API server to take the change", async || {
        let (path, probe) = (format!("{}?dryRun=All", t.api.path(POD)), json!({"spec": simulated("probe")}));
        ensure!(
            t.api.call(Method::POST, &path, &POD.named("probe", probe)).await?.contains("reached")
                == expected
        );
        Ok(())
    })
    .await
}
