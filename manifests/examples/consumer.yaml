# One pod for each partition of stream.yaml. Weir hands pods no credentials: the Secret broker-login has
# RABBITMQ_HOST, RABBITMQ_USERNAME and RABBITMQ_PASSWORD.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: invoicing}
spec:
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
