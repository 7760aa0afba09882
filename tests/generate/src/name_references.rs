//! Tells kustomize where Weir's kinds name other objects, so that it renames them there too.

use serde_json::{Value, json};

const CONSUMER: &str = "SuperStreamConsumer";
/// kustomize has no wildcard for a map's keys, so `perRoutingKey` cannot be among these.
const POD_SPECS: [&str; 2] = ["spec/consumerPodSpec/default", "spec/consumerPodSpec/overrides/patch"];

/// A kind that is named, with its group.
struct Target {
    group: &'static str,
    kind: &'static str,
    /// Each kind of Weir's that names it, and where.
    fields: &'static [(&'static str, &'static str)],
    /// Where a pod spec names it. `*` stands for each list of containers.
    in_pods: &'static [&'static str],
}

/// A path that ends at a block keeps kustomize from renaming a reference to another namespace. That block must have a name.
const TARGETS: [Target; 9] = [
    Target {
        group: "weir.dev",
        kind: "SuperStream",
        fields: &[(CONSUMER, "spec/superStreamReference")],
        in_pods: &[],
    },
    Target {
        group: "weir.dev",
        kind: CONSUMER,
        fields: &[("OffsetReset", "spec/consumerReference/name")],
        in_pods: &[],
    },
    Target {
        group: "rabbitmq.com",
        kind: "RabbitmqCluster",
        fields: &[("SuperStream", "spec/rabbitmqClusterReference/name")],
        in_pods: &[],
    },
    Target {
        group: "",
        kind: "Secret",
        fields: &[
            ("SuperStream", "spec/rabbitmqClusterReference/connectionSecret/name"),
            (CONSUMER, "spec/delivery/connectionSecret/name"),
            (CONSUMER, "spec/restartOn/secrets"),
        ],
        in_pods: &[
            "*/env/valueFrom/secretKeyRef/name",
            "*/envFrom/secretRef/name",
            "imagePullSecrets/name",
            "volumes/secret/secretName",
            "volumes/projected/sources/secret/name",
            "volumes/csi/nodePublishSecretRef/name",
        ],
    },
    Target {
        group: "",
        kind: "ConfigMap",
        fields: &[(CONSUMER, "spec/restartOn/configMaps")],
        in_pods: &[
            "*/env/valueFrom/configMapKeyRef/name",
            "*/envFrom/configMapRef/name",
            "volumes/configMap/name",
            "volumes/projected/sources/configMap/name",
        ],
    },
    Target { group: "", kind: "ServiceAccount", fields: &[], in_pods: &["serviceAccountName"] },
    Target {
        group: "",
        kind: "PersistentVolumeClaim",
        fields: &[],
        in_pods: &["volumes/persistentVolumeClaim/claimName"],
    },
    Target {
        group: "scheduling.k8s.io",
        kind: "PriorityClass",
        fields: &[],
        in_pods: &["priorityClassName"],
    },
    Target {
        group: "storage.k8s.io",
        kind: "StorageClass",
        fields: &[(CONSUMER, "spec/volumeClaimTemplates/spec/storageClassName")],
        in_pods: &["volumes/ephemeral/volumeClaimTemplate/spec/storageClassName"],
    },
];

pub(crate) fn configuration() -> Value {
    json!({"nameReference": Vec::from_iter(TARGETS.iter().map(Target::entry))})
}

impl Target {
    fn entry(&self) -> Value {
        let mut fields = Vec::from_iter(self.fields.iter().map(|(kind, path)| (*kind, path.to_string())));
        for pod in POD_SPECS {
            for path in self.in_pods {
                let mut paths = ["containers", "initContainers"].map(|list| path.replace('*', list)).to_vec();
                paths.dedup();
                fields.extend(paths.iter().map(|path| (CONSUMER, format!("{pod}/{path}"))));
            }
        }
        let specs =
            fields.iter().map(|(kind, path)| json!({"group": "weir.dev", "kind": kind, "path": path}));
        let mut entry = json!({"kind": self.kind, "fieldSpecs": Vec::from_iter(specs)});
        // kustomize adds to its own entry for a kind only if both are written alike.
        match self.group {
            "" => entry["version"] = json!("v1"),
            group => entry["group"] = json!(group),
        }
        entry
    }
}
