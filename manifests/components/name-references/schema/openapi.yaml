# Tells kustomize which fields of a consumer are pod specs, so that a patch merges their lists.
definitions:
  dev.weir.v1alpha1.SuperStreamConsumer:
    type: object
    x-kubernetes-group-version-kind:
      - {group: weir.dev, version: v1alpha1, kind: SuperStreamConsumer}
    properties:
      spec:
        type: object
        properties:
          consumerPodSpec:
            type: object
            properties:
              default: {$ref: "#/definitions/io.k8s.api.core.v1.PodSpec"}
              perRoutingKey:
                type: object
                additionalProperties: {$ref: "#/definitions/io.k8s.api.core.v1.PodSpec"}
