# Deleting this resource deletes the messages too.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: scratch}
spec:
  partitions: 1
  deletionPolicy: delete
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
