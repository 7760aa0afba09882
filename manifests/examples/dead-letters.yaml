# The handler may set a message aside, with the header Weir-Dead-Letter. `kubectl weir redrive payouts` brings it back.
# Each consumer needs a SuperStream of its own for that, on the broker and in the vhost of the one that it reads.
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata: {name: payouts-letters}
spec:
  partitions: 1
  rabbitmqClusterReference:
    connectionSecret: {name: broker}
---
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: payouts}
spec:
  superStreamReference: {name: orders}
  delivery:
    port: 8080
    connectionSecret: {name: stream-login}
    deadLetter:
      superStreamReference: {name: payouts-letters}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          command: [example-handler]
