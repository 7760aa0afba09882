# manifests/streams-only, in its variant without cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../manifests/without-cert-manager]
components: [../../../manifests/components/streams-only]
