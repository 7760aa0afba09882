# A release tries eu for ten minutes, and is rolled back if a new pod does not handle its messages.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: guarded}
spec:
  updateStrategy:
    waitForProgress: true
    canary: {routingKeys: [eu], holdSeconds: 600}
    onFailure: Rollback
    paused: false # true stops no further pod
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
