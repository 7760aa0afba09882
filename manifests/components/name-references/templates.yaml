# What kustomize sets in a Deployment's pod template, and its count of replicas.
templateLabels:
  - {group: weir.dev, kind: SuperStreamConsumer, path: spec/podMetadata/labels, create: true}
commonLabels:
  - {group: weir.dev, kind: SuperStreamConsumer, path: spec/podMetadata/labels, create: true}
commonAnnotations:
  - {group: weir.dev, kind: SuperStreamConsumer, path: spec/podMetadata/annotations, create: true}
replicas:
  - {group: weir.dev, kind: SuperStreamConsumer, path: spec/replicas, create: true}
