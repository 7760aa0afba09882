//! An AdmissionReview in, an AdmissionReview out.
//!
//! The envelope is read with its objects left as text, so that a spec of any shape gets a proper denial.

use base64::{Engine, prelude::BASE64_STANDARD};
use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use weir_shared::{
    admission::{self, Kind},
    consumer::{ParsedSpec, parsed_blocks, read_spec},
    crd::GROUP,
    fault::{Fault, Findings, quote, shorten, some_of},
    object::Subject,
};

use crate::limits::{MAX_BLOCKS, check_bulk};

const REVIEW_VERSION: &str = "admission.k8s.io/v1";
/// The API server passes on 4096 characters of warnings, and cuts each to 256 beyond that.
const MAX_WARNINGS: usize = 15;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Mutate,
    Validate,
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: String,
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    uid: String,
    kind: GroupKind,
    operation: Operation,
    namespace: Option<String>,
    #[serde(borrow)]
    object: Option<Envelope<'a>>,
    #[serde(borrow)]
    old_object: Option<Envelope<'a>>,
}

#[derive(Deserialize)]
struct GroupKind {
    group: String,
    kind: String,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    metadata: Option<Metadata>,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    annotations: Option<Annotations>,
}

#[derive(Deserialize)]
struct Annotations {
    #[serde(rename = "weir.dev/producers-restarted")]
    producers_restarted: Option<String>,
}

impl Envelope<'_> {
    fn name(&self) -> Option<&str> {
        self.metadata.as_ref()?.name.as_deref().filter(|name| !name.is_empty())
    }
}

/// The webhook's judgement of one request.
#[derive(Debug)]
pub struct Answer {
    uid: String,
    /// Absent for a kind that is not ours.
    pub kind: Option<Kind>,
    pub operation: Operation,
    namespace: String,
    name: String,
    patch: Vec<PatchOperation>,
    findings: Findings,
}

/// Judges the review in `body`, or says why it is none.
pub fn review(step: Step, body: &[u8]) -> Result<Answer, String> {
    let Review { api_version, request } = serde_json::from_slice(body).map_err(|error| describe(&error))?;
    if api_version != REVIEW_VERSION {
        return Err(format!("its apiVersion is {}", quote(&api_version)));
    }
    let metadata = request.object.as_ref().and_then(|object| object.metadata.as_ref());
    let mut answer = Answer {
        uid: request.uid,
        kind: Kind::named(&request.kind.kind).filter(|_| request.kind.group == GROUP),
        operation: request.operation,
        namespace: request.namespace.or_else(|| metadata?.namespace.clone()).unwrap_or_default(),
        name: request.object.as_ref().and_then(Envelope::name).unwrap_or_default().to_owned(),
        patch: Vec::new(),
        findings: Findings::default(),
    };
    match (answer.kind, request.operation, &request.object, &request.old_object) {
        (None, ..) => {
            let kind = quote(&format!("{}/{}", request.kind.group, request.kind.kind));
            answer
                .findings
                .deny("kind", format!("{kind} is not Weir's: correct the webhook configuration's rules"));
        }
        (_, Operation::Delete | Operation::Connect, ..) => {}
        (_, _, None, _) => return Err("its request has no object".to_owned()),
        (_, Operation::Update, _, None) => return Err("its update has no oldObject".to_owned()),
        (Some(kind), _, Some(new), old) => answer.judge(step, kind, new, old.as_ref()),
    }
    Ok(answer)
}

/// serde's messages quote the offending value, which must not reach a log.
fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    if error.is_data() && !message.starts_with("missing field") {
        return format!("a value of the wrong type at line {} column {}", error.line(), error.column());
    }
    message
}

fn parse(raw: Option<&RawValue>) -> Result<ParsedSpec, String> {
    let Some(raw) = raw else { return Ok(ParsedSpec::default()) };
    check_bulk(raw.get())?;
    // Counting takes a parse of its own, and no text has more blocks than bytes.
    if raw.get().len() > MAX_BLOCKS
        && let blocks = parsed_blocks(raw)
        && blocks > MAX_BLOCKS
    {
        return Err(format!(
            "holds {blocks} blocks of fields outside its pod specs, and at most {MAX_BLOCKS} are read"
        ));
    }
    read_spec(raw).map_err(|error| format!("cannot be read: {error}"))
}

impl Answer {
    fn judge(&mut self, step: Step, kind: Kind, new: &Envelope, old: Option<&Envelope>) {
        let Some(spec) = self.findings.accept("spec", parse(new.spec)) else { return };
        // What is stored cannot be helped, and must not keep an object from being repaired.
        let stored = old.map(|old| [old.spec, old.status].map(|raw| parse(raw).unwrap_or_default()));
        let restarted_on =
            new.metadata.as_ref().and_then(|it| it.annotations.as_ref()?.producers_restarted.as_ref());
        let new = spec.subject(&self.namespace, new.name());
        let old = stored.as_ref().map(|[spec, status]| Subject {
            status: &status.fields,
            ..spec.subject(new.namespace, new.name)
        });
        match step {
            Step::Validate => {
                self.findings = admission::judge(kind, new, old);
                if let (Kind::SuperStream, Some(old), Some(value)) = (kind, old, restarted_on) {
                    weir_shared::stream::check_producers_restarted(new, old, value, &mut self.findings);
                }
            }
            Step::Mutate => {
                let defaulted = admission::default(kind, new, old);
                (self.patch, self.findings) = (defaulted.patch, defaulted.findings);
            }
        }
    }

    pub fn verdict(&self) -> &'static str {
        if self.findings.faults.is_empty() { "allowed" } else { "denied" }
    }

    /// Logs which fields were at fault, and never their values, which may be secrets.
    pub fn log(&self, step: Step) {
        let (step, kind, operation) = (step.name(), self.kind.map(Kind::name), self.operation.name());
        let (namespace, name) = (shorten(&self.namespace, 63), shorten(&self.name, 253));
        if self.findings.faults.is_empty() {
            tracing::debug!(step, kind, operation, namespace, name, "allowed");
        } else {
            let fields = some_of(self.findings.faults.iter().map(|fault| &fault.field));
            tracing::info!(step, kind, operation, namespace, name, fields, "denied");
        }
    }

    pub(crate) fn into_review(self) -> Value {
        let Findings { faults, warnings } = &self.findings;
        let mut response = json!({"uid": self.uid, "allowed": faults.is_empty()});
        if !faults.is_empty() {
            response["status"] = self.denial();
        } else if !self.patch.is_empty() {
            response["patchType"] = json!("JSONPatch");
            response["patch"] =
                json!(BASE64_STANDARD.encode(serde_json::to_vec(&self.patch).unwrap_or_default()));
        }
        if !warnings.is_empty() {
            let mut lines: Vec<String> = warnings.iter().take(MAX_WARNINGS).map(Fault::to_string).collect();
            if warnings.len() > MAX_WARNINGS {
                lines.push("there are more warnings: `weir-webhook check` lists them".to_owned());
            }
            response["warnings"] = json!(lines);
        }
        let mut review = json!({"apiVersion": REVIEW_VERSION, "kind": "AdmissionReview"});
        review["response"] = response;
        review
    }

    /// kubectl prints the causes when one object fails, and the message when several do.
    fn denial(&self) -> Value {
        let kind = self.kind.map_or("object", Kind::name);
        let faults = &self.findings.faults;
        let lines: String = faults.iter().map(|fault| format!("\n* {fault}")).collect();
        let cause = |fault: &Fault| json!({"reason": "FieldValueInvalid", "field": fault.field, "message": fault.message});
        json!({
            "status": "Failure",
            "code": 422,
            "reason": "Invalid",
            "message": format!("The {kind} {} is invalid:{lines}", quote(&self.name)),
            "details": {"group": GROUP, "kind": kind, "name": self.name, "causes": Value::from_iter(faults.iter().map(cause))},
        })
    }
}
