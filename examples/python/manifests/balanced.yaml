# Two pods share the partitions. The Secret has RABBITMQ_HOST, RABBITMQ_USERNAME and RABBITMQ_PASSWORD.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: python-balanced}
spec:
  superStreamReference: {name: orders}
  # rstream does not notice a broker node that vanishes without closing its connections.
  progress: {restart: WhenUnread}
  assignment: Balanced
  replicas: 2
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-python:dev
          envFrom: [{secretRef: {name: broker-login}}]
