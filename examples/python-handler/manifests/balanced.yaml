# Two equal pods, which share the partitions. The Secret has streamUri, username and password.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: python-handler-balanced}
spec:
  superStreamReference: {name: orders}
  assignment: Balanced
  replicas: 2
  delivery:
    port: 8080
    connectionSecret: {name: stream-login}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-python-handler:dev
