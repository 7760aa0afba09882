# The partition us gets no pod. Its lag is still measured.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: partial}
spec:
  suspendedRoutingKeys: [us]
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
