# A custom schema takes the place of kustomize's own, and then no patch merges a Deployment's containers. kustomize keeps
# both only if it has met a kind that it does not know before. This transformer is of such a kind, and changes nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
transformers:
  - "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: no-labels}}"
