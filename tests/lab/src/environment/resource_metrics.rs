//! The metrics API, for the real HorizontalPodAutoscaler controller to read.
//!
//! A namespace's annotation `lab.weir.dev/load` gives the millicores, and the mebibytes, that the pods asked
//! about share evenly.

use anyhow::Result;
use axum::{
    Json, Router,
    extract::{Path, State},
    http::{StatusCode, Uri},
    routing::get,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use weir_webhook::{certificate::Certificate, server};

use super::handle::Lab;
use crate::api::{Api, Kind, NAMESPACE, POD, SERVICE, is_ready};

const VERSION: &str = "metrics.k8s.io/v1beta1";
const API_SERVICE: Kind = Kind("apiregistration.k8s.io/v1", "APIService", "apiservices");

pub(crate) async fn start(lab: &Lab, api: &Api) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let port = listener.local_addr()?.port();
    let pods = json!({"name": "pods", "singularName": "", "namespaced": true, "kind": "PodMetrics", "verbs": ["list"]});
    let discovery =
        json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": VERSION, "resources": [pods]});
    let router = Router::new()
        .route(&format!("/apis/{VERSION}"), get(Json(discovery)))
        .route(&format!("/apis/{VERSION}/namespaces/{{namespace}}/pods"), get(usage))
        .with_state(api.clone());
    let (chain, key) = lab.certificate();
    tokio::spawn(server::serve(listener, Certificate::follow(chain, key), router, std::future::pending()));

    let here = json!({"spec": {"type": "ExternalName", "externalName": "localhost"}});
    api.within("kube-system").create(SERVICE, "metrics", here).await?;
    let spec = json!({
        "group": "metrics.k8s.io",
        "version": "v1beta1",
        "service": {"namespace": "kube-system", "name": "metrics", "port": port},
        "insecureSkipTLSVerify": true,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    });
    api.create(API_SERVICE, "v1beta1.metrics.k8s.io", json!({"spec": spec})).await.map(drop)
}

async fn usage(
    State(api): State<Api>,
    Path(namespace): Path<String>,
    uri: Uri,
) -> Result<Json<Value>, StatusCode> {
    let selector =
        uri.query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("labelSelector="));
    let selector = percent_encoding::percent_decode_str(selector.unwrap_or_default()).decode_utf8_lossy();
    let here = api.within(&namespace);
    let found = tokio::try_join!(api.get(NAMESPACE, &namespace), here.list(POD, &selector));
    let (namespace, mut pods) = found.or(Err(StatusCode::SERVICE_UNAVAILABLE))?;
    let load = namespace["metadata"]["annotations"]["lab.weir.dev/load"]
        .as_str()
        .and_then(|load| load.parse::<usize>().ok());
    pods.retain(|pod| is_ready(pod) && load.is_some());
    let share = load.unwrap_or(0) / pods.len().max(1);
    let report = |pod: &Value| {
        json!({
            "metadata": {"name": pod["metadata"]["name"], "namespace": pod["metadata"]["namespace"]},
            "timestamp": jiff::Timestamp::now(),
            "window": "1s",
            "containers": [{"name": pod["spec"]["containers"][0]["name"], "usage": {"cpu": format!("{share}m"), "memory": format!("{share}Mi")}}],
        })
    };
    Ok(Json(
        json!({"apiVersion": VERSION, "kind": "PodMetricsList", "items": Value::from_iter(pods.iter().map(report))}),
    ))
}
