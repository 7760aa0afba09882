//! The sidecar of `delivery`, and its volumes.

use serde_json::{Value, json};
use weir_planner::consumer::{input::Snapshot, letters};
use weir_shared::{
    consumer::{Delivery, DeliverySpec, PodTemplate},
    sidecar::{
        self, CONTAINER, CONTROL_FOLDER, CONTROL_VOLUME, LOGIN_FOLDER, LOGIN_VOLUME, METRICS_PORT_NAME,
        PROGRAM,
    },
};

/// The user of Weir's image.
const NON_ROOT: u32 = 65532;

pub(super) struct Sidecar {
    pub container: Value,
    pub volumes: [Value; 2],
}

impl Sidecar {
    /// Nothing, if `written` is not valid: someone else has then written it into a ControllerRevision.
    pub(super) fn of(
        snapshot: &Snapshot,
        pod: &PodTemplate,
        written: &DeliverySpec,
        is_root: bool,
    ) -> Option<Self> {
        let Delivery { secret, metrics_port, resources, .. } = Delivery::parse(written).ok()?;
        let mut security = sidecar::security_context();
        if is_root {
            security["runAsUser"] = json!(NON_ROOT);
        }
        // It has no probe. A pod's readiness must follow neither the broker nor the handler.
        let container = json!({
            "name": CONTAINER,
            "image": snapshot.sidecar_image,
            "restartPolicy": "Always",
            "command": [PROGRAM, "run"],
            "args": Vec::from_iter(arguments(snapshot, pod, written)?.iter().map(|argument| unexpanded(argument))),
            "env": sidecar::variables(&secret),
            "ports": [{"name": METRICS_PORT_NAME, "containerPort": metrics_port}],
            "lifecycle": {"preStop": {"exec": {"command": [PROGRAM, "stop"]}}},
            "resources": resources,
            "securityContext": security,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": [
                {"name": LOGIN_VOLUME, "mountPath": LOGIN_FOLDER, "readOnly": true},
                {"name": CONTROL_VOLUME, "mountPath": CONTROL_FOLDER},
            ],
        });
        let volumes = [
            sidecar::login_volume(&secret),
            // One on a disk would keep the cluster autoscaler from evicting the pod.
            json!({"name": CONTROL_VOLUME, "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}}),
        ];
        Some(Self { container, volumes })
    }
}

/// Each partition is an argument of its own, as one argument can hold only 128 KiB.
fn arguments(snapshot: &Snapshot, pod: &PodTemplate, written: &DeliverySpec) -> Option<Vec<String>> {
    let (topology, consumer) = (snapshot.topology.as_ref().ok()?, snapshot.spec.as_ref().ok()?);
    let mut arguments = vec![
        format!("--delivery={}", json!(written)),
        format!("--vhost={}", topology.vhost),
        format!("--consumer-name={}", consumer.consumer_name),
    ];
    if let Some(super_stream) = written.dead_letter_stream() {
        arguments.push(format!("--dead-letters={}", letters::partition_for(snapshot, super_stream)?));
    }
    let partition = |stream: &str, key: &str| format!("--partition={}", json!([stream, key]));
    match pod.routing_key {
        Some(key) => arguments.push(partition(&pod.reads, key)),
        None => {
            arguments.push(format!("--balanced={}", topology.name));
            let all = topology.partitions().zip(&topology.routing_keys);
            arguments.extend(all.map(|(stream, key)| partition(&stream, key)));
        }
    }
    Some(arguments)
}

/// The kubelet would expand `$(NAME)`, and halve `$$`.
pub(super) fn unexpanded(text: &str) -> String {
    text.replace('$', "$$")
}
