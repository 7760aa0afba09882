# After applying this, run certs/issue.sh.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: {group: admissionregistration.k8s.io, name: weir}
    patch: |
      - {op: remove, path: /metadata/annotations}
