# Takes over a super stream that already exists. List its keys in their order on the broker.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: ledger}
spec:
  adopt: true
  routingKeys: [debit, credit]
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
