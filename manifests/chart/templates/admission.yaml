{{- $annotations := dict }}
{{- if .Values.certManager.enabled }}
{{- $annotations = dict "cert-manager.io/inject-ca-from" (printf "%s/weir-webhook" .Release.Namespace) }}
{{- end }}
# An update that leaves the spec alone never reaches the webhook, so finalizers and labels never jam.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "weir.metadata" (dict "root" $ "name" "weir" "namespace" "" "annotations" $annotations) }}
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
        namespace: {{ .Release.Namespace }}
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
{{ include "weir.metadata" (dict "root" $ "name" "weir" "namespace" "" "annotations" $annotations) }}
webhooks:
  - name: validate.weir.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    clientConfig:
      service:
        name: weir-webhook
        namespace: {{ .Release.Namespace }}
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
