# An update that leaves the spec alone never reaches the webhook, so finalizers and labels never jam.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: weir
  annotations:
    cert-manager.io/inject-ca-from: weir-system/weir-webhook
webhooks:
  - name: mutate.weir.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: weir-webhook
        namespace: weir-system
        path: /mutate
    rules:
      - apiGroups: [weir.dev]
        apiVersions: [v1alpha1]
        resources: [superstreams, superstreamconsumers, offsetresets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || !has(object.spec) || object.spec != oldObject.spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: weir
  annotations:
    cert-manager.io/inject-ca-from: weir-system/weir-webhook
webhooks:
  - name: validate.weir.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        name: weir-webhook
        namespace: weir-system
        path: /validate
    rules:
      - apiGroups: [weir.dev]
        apiVersions: [v1alpha1]
        resources: [superstreams, superstreamconsumers, offsetresets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || !has(object.spec) || object.spec != oldObject.spec
