# Twelve hashed partitions, each of which keeps a week of messages, or 20 GiB if that is less.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: clicks}
spec:
  partitions: 12
  retention: {maxAge: 7d, maxLengthBytes: 20Gi}
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
