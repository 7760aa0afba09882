//! What a cluster with Weir installed would say to each object.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};
use weir_shared::{
    admission::{self, Kind},
    crd::{API_VERSION, GROUP},
    fault::{Fault, Findings, quote, word},
    metadata::{check_annotations, check_labels},
    naming::{PRODUCERS_RESTARTED_ANNOTATION, check_namespace, check_object_name},
    object::{ObjectKey, Subject},
    shape::Shape,
    stream::check_producers_restarted,
};

use super::{references::Directory, successors::Departures};
use crate::limits::check_bulk;

static METADATA: LazyLock<Shape> = LazyLock::new(Shape::of::<ObjectMeta>);

pub(crate) enum Verdict {
    /// Not one of Weir's objects, though there may be something to say about it.
    Skipped(Findings),
    Judged(Findings),
}

pub(crate) struct Cluster<'a> {
    default_namespace: &'a str,
    /// More than one version means that the previous manifests hold several environments.
    stored: HashMap<(Kind, ObjectKey), Vec<Value>>,
    expected: Directory,
    departures: Departures,
    /// The topology operator's SuperStreams that were there, and are in none of the files. Where one names no namespace,
    /// its address has an empty one.
    pruned: HashSet<ObjectKey>,
}

impl<'a> Cluster<'a> {
    pub(crate) fn new(default_namespace: &'a str) -> Self {
        Self {
            default_namespace,
            stored: HashMap::new(),
            expected: Directory::default(),
            departures: Departures::default(),
            pruned: HashSet::new(),
        }
    }

    /// Takes `object` as already there, valid or not.
    pub(crate) fn store(&mut self, object: &Value) {
        if is_operators_stream(object) {
            self.pruned.insert(as_written(object));
        }
        if let Ok(kind) = kind_of(object) {
            let address = self.address(object);
            self.departures.note_previous(kind, &address, subject(&address, object));
            let stored = with_defaults(kind, &address, object, None).0;
            let versions = self.stored.entry((kind, address)).or_default();
            if !versions.contains(&stored) {
                versions.push(stored);
            }
        }
    }

    /// Takes `object` as one that is applied in this run, and that the others may refer to.
    pub(crate) fn expect(&mut self, object: &Value) {
        if is_operators_stream(object) {
            self.pruned.remove(&as_written(object));
        }
        if let Ok(kind) = kind_of(object) {
            let address = self.address(object);
            self.expected.add(kind, &address, subject(&address, object));
            self.departures.note_applied(kind, &address, subject(&address, object));
        }
    }

    pub(crate) fn apply(&self, object: &Value) -> Verdict {
        let kind = match kind_of(object) {
            Ok(kind) => kind,
            Err(verdict) => return verdict,
        };
        let mut findings = Findings::default();
        check_envelope(object, &mut findings);
        findings.faults.extend(admission::unknown_fields(kind, &object["spec"]));
        if findings.accept("spec", check_bulk(&object["spec"].to_string())).is_none() {
            return Verdict::Judged(findings);
        }
        let address = self.address(object);
        let old = findings.accept("metadata.name", self.previous(kind, &address, object)).flatten();
        let (defaulted, mut judged) = with_defaults(kind, &address, object, old);
        if judged.faults.is_empty() {
            findings.warnings.append(&mut judged.warnings);
            judged =
                admission::judge(kind, subject(&address, &defaulted), old.map(|old| subject(&address, old)));
        }
        if let Some(old) = old {
            let restarted_on = object["metadata"]["annotations"][PRODUCERS_RESTARTED_ANNOTATION].as_str();
            if let Some(value) = restarted_on.filter(|_| kind == Kind::SuperStream) {
                check_producers_restarted(
                    subject(&address, &defaulted),
                    subject(&address, old),
                    value,
                    &mut judged,
                );
            }
            allow_first_consumer_name(old, &mut judged);
        }
        findings.faults.extend(judged.faults);
        findings.faults.extend(self.departures.check(kind, &address, subject(&address, object)));
        findings.warnings.extend(judged.warnings);
        findings.warnings.extend(self.expected.warnings(kind, &address, subject(&address, &defaulted)));
        if kind == Kind::SuperStream {
            self.warn_of_pruning(&as_written(object), &object["spec"], &mut findings);
        }
        Verdict::Judged(findings)
    }

    /// The operator's name on the broker is that of its resource, which Weir's may have in either field.
    fn warn_of_pruning(&self, address: &ObjectKey, spec: &Value, findings: &mut Findings) {
        let names = [Some(address.name.as_str()), spec["name"].as_str()];
        // A manifest without a namespace may go to any, and a missed warning costs the messages.
        let may_be_beside = |old: &ObjectKey| {
            old.namespace == address.namespace || old.namespace.is_empty() || address.namespace.is_empty()
        };
        let is_pruned = |name: &&str| self.pruned.iter().any(|old| old.name == *name && may_be_beside(old));
        if let Some(name) = names.into_iter().flatten().find(is_pruned) {
            let message = format!(
                "this replaces the topology operator's SuperStream {0}, and pruning that one deletes the messages, \
                 unless `kubectl weir adopt {0}` has been run first",
                word(name)
            );
            findings.warn("apiVersion", message);
        }
    }

    /// Where it is unclear which version `object` follows, a guess could pass an edit that the cluster denies.
    fn previous(&self, kind: Kind, address: &ObjectKey, object: &Value) -> Result<Option<&Value>, String> {
        let namesakes = self.stored.keys().filter(|(other, at)| *other == kind && at.name == address.name);
        match self.stored.get(&(kind, address.clone())).map(Vec::as_slice) {
            _ if !object["metadata"]["name"].is_string() => Ok(None),
            Some([old]) => Ok(Some(old)),
            Some(_) => Err("has several previous versions: check one environment at a time".to_owned()),
            None => match namesakes
                .map(|(_, at)| &at.namespace)
                .min()
                .filter(|_| object["metadata"]["namespace"].is_null())
            {
                Some(other) => {
                    Err(format!("names no namespace, and was in {0}: give --namespace {0}", word(other)))
                }
                None => Ok(None),
            },
        }
    }

    fn address(&self, object: &Value) -> ObjectKey {
        let text = |field: &str| object["metadata"][field].as_str().filter(|text| !text.is_empty());
        // The API server keeps 58 characters of the prefix, and adds five.
        let generated = || Some(format!("{:.58}xxxxx", text("generateName")?));
        let name = text("name").map(str::to_owned).or_else(generated).unwrap_or_default();
        ObjectKey::new(text("namespace").unwrap_or(self.default_namespace), name)
    }
}

/// The cluster admits that under `StartNotChosen`, which a manifest does not show.
fn allow_first_consumer_name(old: &Value, findings: &mut Findings) {
    if !old["spec"]["consumerName"].is_null() || !old["status"].is_null() {
        return;
    }
    let is_change =
        |fault: &mut Fault| fault.field == "spec.consumerName" && fault.message.starts_with("cannot change");
    for Fault { field, message } in Vec::from_iter(findings.faults.extract_if(.., is_change)) {
        findings.warn(field, format_args!("unless the consumer is stalled as StartNotChosen, it {message}"));
    }
}

fn subject<'a>(address: &'a ObjectKey, object: &'a Value) -> Subject<'a> {
    let name = Some(address.name.as_str()).filter(|name| !name.is_empty());
    Subject { status: &object["status"], ..Subject::new(&address.namespace, name, &object["spec"]) }
}

fn with_defaults(kind: Kind, address: &ObjectKey, object: &Value, old: Option<&Value>) -> (Value, Findings) {
    let mut defaulted =
        admission::default(kind, subject(address, object), old.map(|old| subject(address, old)));
    let mut object = json!({"spec": object["spec"], "status": object["status"]});
    let patched = json_patch::patch(&mut object, &defaulted.patch);
    defaulted.findings.accept("spec", patched.map_err(|error| error.to_string()));
    (object, defaulted.findings)
}

fn as_written(object: &Value) -> ObjectKey {
    let text = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
    ObjectKey::new(text("namespace"), text("name"))
}

fn is_operators_stream(object: &Value) -> bool {
    let version = object["apiVersion"].as_str().unwrap_or_default();
    object["kind"] == "SuperStream" && version.starts_with("rabbitmq.com/")
}

fn kind_of(object: &Value) -> Result<Kind, Verdict> {
    let [version, name] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default());
    let group = version.split('/').next().unwrap_or_default();
    let mut findings = Findings::default();
    if object.as_array().is_some_and(|items| items.iter().any(|item| item["apiVersion"] == API_VERSION)) {
        findings.deny(
            "kind",
            "is missing, as this is a bare list: separate the objects with ---, or use kind: List",
        );
    }
    match (Kind::named(name), group) {
        (Some(kind), _) if version == API_VERSION => return Ok(kind),
        (Some(_), "rabbitmq.com") => {
            let message = format!(
                "this {name} belongs to RabbitMQ's own operators, and was not checked; Weir's is {API_VERSION}, \
                 but run `kubectl weir adopt` first, as deleting theirs deletes the messages"
            );
            findings.warn("apiVersion", message);
        }
        (Some(_), _) => {
            findings.deny("apiVersion", format!("{} is not Weir's: write {API_VERSION}", quote(version)))
        }
        (None, GROUP) => {
            findings.deny(
                "kind",
                format!(
                    "{} is not Weir's: write SuperStream, SuperStreamConsumer or OffsetReset",
                    quote(name)
                ),
            );
        }
        (None, _) => {}
    }
    Err(if findings.faults.is_empty() { Verdict::Skipped(findings) } else { Verdict::Judged(findings) })
}

/// What kubectl and the API server check themselves, outside the spec.
fn check_envelope(object: &Value, findings: &mut Findings) {
    let known = ["apiVersion", "kind", "metadata", "spec", "status"];
    for field in
        object.as_object().into_iter().flat_map(|it| it.keys()).filter(|it| !known.contains(&it.as_str()))
    {
        findings.deny(word(field), "unknown field: check its spelling and its indentation");
    }
    let mut metadata = object["metadata"].clone();
    let mismatches = METADATA.conform(&mut metadata, "metadata").findings;
    findings.faults.extend(mismatches.faults.into_iter().chain(mismatches.warnings));
    let name = match (metadata["name"].as_str(), metadata["generateName"].as_str()) {
        (Some(name), _) => check_object_name(name),
        (None, Some(prefix)) => check_object_name(&format!("{prefix:.58}xxxxx")),
        (None, None) if findings.denies("metadata.name") => Ok(()),
        (None, None) => Err("is missing: name the object".to_owned()),
    };
    findings.accept("metadata.name", name);
    if let Some(namespace) = metadata["namespace"].as_str().filter(|namespace| !namespace.is_empty()) {
        findings.accept("metadata.namespace", check_namespace(namespace));
    }
    let entries = |field: &str| serde_json::from_value(metadata[field].clone()).unwrap_or_default();
    check_labels("metadata.labels", &entries("labels"), findings);
    check_annotations("metadata.annotations", &entries("annotations"), findings);
}
