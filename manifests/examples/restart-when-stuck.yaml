# Replaces a pod whose messages have waited for two minutes with no offset being stored.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: healed}
spec:
  progress: {stuckAfterSeconds: 120, restart: WhenStuck}
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
