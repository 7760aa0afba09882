# One pod for each partition. The Secret has RABBITMQ_HOST, RABBITMQ_USERNAME and RABBITMQ_PASSWORD.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: go-per-partition}
spec:
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-go:dev
          envFrom: [{secretRef: {name: broker-login}}]
