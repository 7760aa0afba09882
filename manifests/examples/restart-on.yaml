# The pods are replaced when the Secret that they read changes.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: rotating}
spec:
  restartOn: {secrets: [broker-login]}
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
