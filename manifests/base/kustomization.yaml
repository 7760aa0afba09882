apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - namespace.yaml
  - controller.yaml
  - controller-roles.yaml
  - user-roles.yaml
  - webhook.yaml
  - admission.yaml
