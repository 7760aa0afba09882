# One pod for each partition. The Secret has RABBITMQ_HOST, RABBITMQ_USERNAME and RABBITMQ_PASSWORD.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: python-per-partition}
spec:
  superStreamReference: {name: orders}
  # rstream does not notice a broker node that vanishes without closing its connections.
  progress: {restart: WhenUnread}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example-python:dev
          envFrom: [{secretRef: {name: broker-login}}]
