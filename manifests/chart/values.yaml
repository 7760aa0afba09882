image:
  repository: localhost/weir
  tag: dev

# [streams] alone installs neither SuperStreamConsumer nor OffsetReset, nor any right on pods.
controllers: [streams, consumers]

# The namespaces to serve, which must exist. The controller then has its rights in these alone. Empty for all.
watchNamespaces: []

certManager:
  # Without it, run certs/issue.sh after installing.
  enabled: true
  # Your own issuer, such as {kind: ClusterIssuer, name: internal-ca}. It must put its CA in ca.crt.
  issuerRef: {}

# These four apply to the pods of both Deployments.
priorityClassName: ""
imagePullSecrets: []
nodeSelector: {}
tolerations: []

webhook:
  replicas: 2
  # Further flags; see `weir-webhook --help`.
  args: []
  resources:
    requests: {cpu: 50m, memory: 16Mi}
    limits: {memory: 512Mi}

controller:
  replicas: 2
  # Further flags; see `weir-controller --help`.
  args: []
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
