# Between one and three pods, by a HorizontalPodAutoscaler.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: thumbnails}
spec:
  superStreamReference: {name: orders}
  assignment: Balanced
  autoscaling: {minReplicas: 1, maxReplicas: 3, resourceUtilization: 70}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
          resources: {requests: {cpu: 20m}}
