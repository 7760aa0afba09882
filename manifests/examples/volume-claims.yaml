# Each partition keeps a disk of its own, from the cluster's default storage class.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: stateful}
spec:
  volumeClaimTemplates:
    - metadata: {name: state}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
          volumeMounts: [{name: state, mountPath: /state}]
