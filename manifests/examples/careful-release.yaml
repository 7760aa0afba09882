# A release waits its turn in the group, and goes on only when each new pod has handled messages.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata:
  name: payouts
  annotations: {update-sync-group: payments}
spec:
  superStreamReference: {name: orders}
  updateStrategy: {waitForProgress: true, minReadySeconds: 5, progressDeadlineSeconds: 300}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
