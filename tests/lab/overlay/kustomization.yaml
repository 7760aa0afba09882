# Weir as the lab installs it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../manifests/without-cert-manager]
patches:
  - target: {kind: Deployment, name: weir-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [--resync, 5s]}
