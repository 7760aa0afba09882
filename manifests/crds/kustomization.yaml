apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [superstreams.weir.dev.yaml, superstreamconsumers.weir.dev.yaml, offsetresets.weir.dev.yaml]
