# On a broker that RabbitMQ's cluster operator runs in the same namespace.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: refunds}
spec:
  rabbitmqClusterReference: {name: billing}
