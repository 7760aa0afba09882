# The partition eu gets a pod spec of its own, which replaces the default whole. For a smaller change, see overrides.yaml.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: taxes}
spec:
  superStreamReference: {name: orders}
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          envFrom: [{secretRef: {name: broker-login}}]
    perRoutingKey:
      eu:
        containers:
          - name: app
            image: localhost/weir-example:dev
            envFrom: [{secretRef: {name: broker-login}}]
            env: [{name: VAT, value: "true"}]
