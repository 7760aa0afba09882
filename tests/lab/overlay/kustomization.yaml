# Weir as the lab installs it. A consumer is planned only when it is woken, so that a lost wake-up fails a test.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../manifests/without-cert-manager]
patches:
  - target: {kind: Deployment, name: weir-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [--resync, 5s, --consumer-resync, 1h, --quiet-window, 30s]}
