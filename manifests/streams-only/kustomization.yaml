# Super streams alone: no SuperStreamConsumer or OffsetReset kind, and no right on pods.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, ../../certs]
components: [../components/streams-only]
