# Partitions named as Spring names them: payouts-0 and payouts-1, bound by these keys.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: payouts}
spec:
  partitionNaming: Index
  routingKeys: [north, south]
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
