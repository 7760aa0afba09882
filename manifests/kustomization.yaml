# Everything, in the namespace weir-system, with its certificate from cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [base, ../certs]
