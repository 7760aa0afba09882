# To grow it, multiply partitions, stop every producer, start them again, and run `kubectl weir finish-growth payments`.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: payments}
spec:
  partitions: 2
  growth: Ordered
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
