# Three named partitions. The Secret has the keys uri (of the management API), username and password.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: orders}
spec:
  routingKeys: [eu, us, apac]
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
