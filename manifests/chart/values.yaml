image:
  repository: localhost/weir
  # Empty takes the image that the chart was packaged with, even under `helm upgrade --reuse-values`.
  tag: ""
  # Such as sha256:..., in place of the tag.
  digest: ""
  # Always, IfNotPresent or Never. Empty leaves it to Kubernetes.
  pullPolicy: ""

# [streams] alone installs neither SuperStreamConsumer nor OffsetReset, nor any right on pods.
controllers: [streams, consumers]

# The namespaces to serve, which must exist. The controller then has its rights in these alone. Empty for all.
watchNamespaces: []

certManager:
  # Without it, run Weir's issue.sh after installing.
  enabled: true
  # Your own issuer, such as {kind: ClusterIssuer, name: internal-ca}. It must put its CA in ca.crt.
  issuerRef: {}

# For the Prometheus operator. kube-prometheus-stack selects only those with the label release: <its release>.
podMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap, for a Grafana that loads dashboards by these labels.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# Lets Weir work in a namespace that denies all traffic. It opens only the ports that Weir serves, and lets only the
# controller call out. A service mesh's sidecar in the webhook's pods needs a policy of its own.
networkPolicy:
  enabled: false

# For every object and every pod.
commonLabels: {}
commonAnnotations: {}

# These apply to the pods of both Deployments.
podLabels: {}
podAnnotations: {}
priorityClassName: ""
imagePullSecrets: []
nodeSelector: {}
tolerations: []
affinity: {}
# Each is merged over settings that meet the restricted Pod Security Standard.
podSecurityContext: {}
securityContext: {}

webhook:
  replicas: 2
  # The pod's port that the API server calls, from 1024 up. On a private GKE cluster, take 10250.
  port: 9443
  metricsPort: 8080
  # For a control plane that cannot reach pods, as on EKS with another network plugin. Each replica then needs its own
  # node with both ports free, and the namespace must allow privileged pods.
  hostNetwork: false
  # Further flags; see `weir-webhook --help`.
  args: []
  resources:
    requests: {cpu: 50m, memory: 16Mi}
    limits: {memory: 512Mi}
  serviceAccount:
    annotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

controller:
  replicas: 2
  # Further flags; see `weir-controller --help`.
  args: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  serviceAccount:
    annotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
