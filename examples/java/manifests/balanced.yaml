# Two pods share the partitions. The Secret has RABBITMQ_HOST, RABBITMQ_USERNAME and RABBITMQ_PASSWORD.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: java-balanced}
spec:
  superStreamReference: {name: orders}
  assignment: Balanced
  replicas: 2
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-java:dev
          envFrom: [{secretRef: {name: broker-login}}]
