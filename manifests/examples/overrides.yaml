# The pod of eu gets more memory, and follows every other change to default.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: hot-key}
spec:
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
    overrides:
      - routingKeys: [eu]
        patch: {containers: [{name: app, resources: {limits: {memory: 512Mi}}}]}
