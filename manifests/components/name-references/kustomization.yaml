# For a kustomization of your own that holds Weir's resources. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations: [references.yaml, templates.yaml]
components: [builtin-schema, schema]
