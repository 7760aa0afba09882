apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: weir.dev/serves=consumers}
    patch: &delete |
      {$patch: delete, kind: Any, metadata: {name: any}}
  - target: {kind: CustomResourceDefinition, name: superstreamconsumers.weir.dev}
    patch: *delete
  - target: {kind: CustomResourceDefinition, name: offsetresets.weir.dev}
    patch: *delete
  - target: {kind: Deployment, name: weir-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: WEIR_CONTROLLERS, value: streams}}
