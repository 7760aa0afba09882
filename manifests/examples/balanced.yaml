# Two equal pods share the partitions, and take over from each other at once.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: search}
spec:
  superStreamReference: {name: orders}
  assignment: Balanced
  replicas: 2
  podDisruptionBudget: {minAvailable: 1}
  service:
    ports: [{name: metrics, port: 9090}]
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
