# Another pod for every 10,000 messages that wait, up to one for each partition.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: mailer}
spec:
  superStreamReference: {name: orders}
  assignment: Balanced
  autoscaling: {minReplicas: 1, maxReplicas: 3, targetLag: 10000}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
