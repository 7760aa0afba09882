# One pod for each partition. The Secret has streamUri, username and password.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: python-handler-per-partition}
spec:
  superStreamReference: {name: orders}
  delivery:
    port: 8080
    connectionSecret: {name: stream-login}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-python-handler:dev
