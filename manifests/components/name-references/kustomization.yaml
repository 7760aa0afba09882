# For a kustomization of your own that holds Weir's resources. See docs/moving.md.
#
# - A patch of a container merges by name, in `default` and `perRoutingKey`. It replaces the lists `overrides` and
#   `volumeClaimTemplates` whole.
# - `labels` with `includeTemplates` or `includeSelectors`, and `commonAnnotations`, reach the pods.
# - kustomize takes only one `openapi` schema. If you have your own, add the definition in `schema/openapi.yaml` to it,
#   beside Kubernetes' own.
# - kustomize renames nothing under the keys of a map. So for each key of `perRoutingKey`, make a copy of the references,
#   and list it under `configurations`:
#     sed 's|/default/|/perRoutingKey/eu/|' name-references/references.yaml > eu.yaml
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations: [references.yaml, templates.yaml]
components: [builtin-schema, schema]
