//! The API server, in plain JSON.

use std::path::Path;

use anyhow::{Context, Result};
use axum::http::{Method, Request};
use futures::{Stream, StreamExt};
use kube::runtime::{WatchStreamExt, watcher};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use weir_kubeconfig::Flags;

/// A kind of object: its API version, its name, and its plural.
#[derive(Clone, Copy, Debug)]
pub struct Kind(pub &'static str, pub &'static str, pub &'static str);

pub const STREAM: Kind = Kind("weir.dev/v1alpha1", "SuperStream", "superstreams");
pub const CONSUMER: Kind = Kind("weir.dev/v1alpha1", "SuperStreamConsumer", "superstreamconsumers");
pub const RESET: Kind = Kind("weir.dev/v1alpha1", "OffsetReset", "offsetresets");
pub const POD: Kind = Kind("v1", "Pod", "pods");
pub const SECRET: Kind = Kind("v1", "Secret", "secrets");
pub const CONFIG_MAP: Kind = Kind("v1", "ConfigMap", "configmaps");
pub const CLAIM: Kind = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
pub const VOLUME: Kind = Kind("v1", "PersistentVolume", "persistentvolumes");
pub const SERVICE: Kind = Kind("v1", "Service", "services");
pub const EVENT: Kind = Kind("v1", "Event", "events");
pub const NODE: Kind = Kind("v1", "Node", "nodes");
pub const NAMESPACE: Kind = Kind("v1", "Namespace", "namespaces");
pub const SERVICE_ACCOUNT: Kind = Kind("v1", "ServiceAccount", "serviceaccounts");
pub const QUOTA: Kind = Kind("v1", "ResourceQuota", "resourcequotas");
pub const LEASE: Kind = Kind("coordination.k8s.io/v1", "Lease", "leases");
pub const BUDGET: Kind = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
pub const AUTOSCALER: Kind = Kind("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");
pub const DEPLOYMENT: Kind = Kind("apps/v1", "Deployment", "deployments");
pub const STATEFUL_SET: Kind = Kind("apps/v1", "StatefulSet", "statefulsets");
pub const REVISION: Kind = Kind("apps/v1", "ControllerRevision", "controllerrevisions");
pub const DEFINITION: Kind =
    Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");
pub const MUTATING: Kind =
    Kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
pub const VALIDATING: Kind = Kind(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
);

impl Kind {
    /// An object of this kind, with `fields` merged in.
    pub fn named(self, name: &str, fields: Value) -> Value {
        merged(json!({"apiVersion": self.0, "kind": self.1, "metadata": {"name": name}}), &fields)
    }
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

pub fn merged(mut base: Value, patch: &Value) -> Value {
    json_patch::merge(&mut base, patch);
    base
}

/// The text at a JSON pointer, or nothing.
pub fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|it| it["type"] == type_).unwrap_or(&Value::Null)
}

pub fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True" && !is_terminating(pod)
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    /// Empty for the cluster as a whole.
    pub namespace: String,
}

impl Api {
    pub async fn connect(kubeconfig: &Path) -> Result<Self> {
        let mut config =
            weir_kubeconfig::load(&Flags { kubeconfig: Some(kubeconfig.into()), ..Flags::default() })?;
        // A refused eviction answers 429, which the client would otherwise retry.
        config.default_retry = false;
        Ok(Self { client: config.try_into()?, namespace: String::new() })
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { client: self.client.clone(), namespace: namespace.to_owned() }
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    pub fn cluster(&self) -> Self {
        self.within("")
    }

    /// Creates a namespace and returns once pods can be made in it.
    pub async fn create_namespace(&self, name: &str) -> Result<Self> {
        self.cluster().create(NAMESPACE, name, json!({})).await?;
        let api = self.within(name);
        crate::wait::eventually("the default service account", async || {
            api.get(SERVICE_ACCOUNT, "default").await
        })
        .await?;
        Ok(api)
    }

    pub fn path(&self, Kind(version, _, plural): Kind) -> String {
        let root = if version.contains('/') { "apis" } else { "api" };
        match self.namespace.as_str() {
            "" => format!("/{root}/{version}/{plural}"),
            namespace => format!("/{root}/{version}/namespaces/{namespace}/{plural}"),
        }
    }

    pub async fn call(&self, method: Method, path: &str, body: &Value) -> kube::Result<String> {
        let type_ = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = Request::builder().method(method).uri(path).header("content-type", type_).body(body);
        self.client.request_text(request.map_err(kube::Error::HttpError)?).await
    }

    async fn json(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        let reply =
            self.call(method.clone(), path, body).await.with_context(|| format!("{method} {path}"))?;
        Ok(serde_json::from_str(&reply)?)
    }

    pub async fn create(&self, kind: Kind, name: &str, fields: Value) -> Result<Value> {
        self.json(Method::POST, &self.path(kind), &kind.named(name, fields)).await
    }

    /// `name` may end in a subresource, here and in [`Self::patch`].
    pub async fn get(&self, kind: Kind, name: &str) -> Result<Value> {
        self.json(Method::GET, &format!("{}/{name}", self.path(kind)), &Value::Null).await
    }

    pub async fn list(&self, kind: Kind, selector: &str) -> Result<Vec<Value>> {
        let selector = encode(selector);
        let mut list = self
            .json(Method::GET, &format!("{}?labelSelector={selector}", self.path(kind)), &Value::Null)
            .await?;
        Ok(serde_json::from_value(list["items"].take())?)
    }

    pub async fn patch(&self, kind: Kind, name: &str, patch: Value) -> Result<Value> {
        self.json(Method::PATCH, &format!("{}/{name}", self.path(kind)), &patch).await
    }

    pub async fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        let options = json!({"propagationPolicy": "Background"});
        self.call(Method::DELETE, &format!("{}/{name}", self.path(kind)), &options).await?;
        Ok(())
    }

    pub async fn exists(&self, kind: Kind, name: &str) -> Result<bool> {
        match self.call(Method::GET, &format!("{}/{name}", self.path(kind)), &Value::Null).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(false),
            reply => Ok(reply.map(|_| true)?),
        }
    }

    /// Every object as it is and as it changes, with whether it is now gone.
    pub fn watch(&self, Kind(version, kind, plural): Kind) -> impl Stream<Item = (Value, bool)> + use<> {
        let (group, version) = version.split_once('/').unwrap_or(("", version));
        let resource = kube::api::ApiResource::from_gvk_with_plural(
            &kube::api::GroupVersionKind::gvk(group, version, kind),
            plural,
        );
        let api: kube::Api<kube::api::DynamicObject> = match self.namespace.as_str() {
            "" => kube::Api::all_with(self.client.clone(), &resource),
            namespace => kube::Api::namespaced_with(self.client.clone(), namespace, &resource),
        };
        let mut known = Known::default();
        let events = watcher(api, watcher::Config::default()).default_backoff();
        events.flat_map(move |event| {
            futures::stream::iter(event.map_or(Vec::new(), |event| known.follow(event)))
        })
    }
}

/// The objects that a watch has shown, so that those deleted while it was broken are reported too.
#[derive(Default)]
struct Known {
    current: std::collections::HashMap<String, Value>,
    unconfirmed: std::collections::HashMap<String, Value>,
    listed: Vec<Value>,
}

impl Known {
    fn follow(&mut self, event: watcher::Event<kube::api::DynamicObject>) -> Vec<(Value, bool)> {
        let lean = |mut object: kube::api::DynamicObject| {
            object.metadata.managed_fields = None;
            (object.metadata.uid.clone().unwrap_or_default(), json!(object))
        };
        let stub = |object: &Value| json!({"metadata": object["metadata"]});
        match event {
            watcher::Event::Init => {
                self.listed.clear();
                self.unconfirmed.extend(self.current.drain());
                Vec::new()
            }
            watcher::Event::InitApply(object) => {
                let (uid, object) = lean(object);
                self.unconfirmed.remove(&uid);
                self.current.insert(uid, stub(&object));
                self.listed.push(object);
                Vec::new()
            }
            watcher::Event::InitDone => {
                let gone = self.unconfirmed.drain().map(|(_, object)| (object, true));
                gone.chain(self.listed.drain(..).map(|object| (object, false))).collect()
            }
            watcher::Event::Apply(object) => {
                let (uid, object) = lean(object);
                self.current.insert(uid, stub(&object));
                vec![(object, false)]
            }
            watcher::Event::Delete(object) => {
                let (uid, object) = lean(object);
                self.current.remove(&uid);
                vec![(object, true)]
            }
        }
    }
}
