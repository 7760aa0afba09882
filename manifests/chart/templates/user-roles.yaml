# Neither role can write a status, which holds the confirmed partitions and the record of a release.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- $labels := dict "rbac.authorization.k8s.io/aggregate-to-view" "true" }}
{{ include "weir.metadata" (dict "root" $ "name" "weir-view" "namespace" "" "labels" $labels) }}
rules:
  - apiGroups: [weir.dev]
    resources: [superstreams, superstreamconsumers, superstreamconsumers/scale, offsetresets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- $labels = dict "rbac.authorization.k8s.io/aggregate-to-edit" "true" "rbac.authorization.k8s.io/aggregate-to-admin" "true" }}
{{ include "weir.metadata" (dict "root" $ "name" "weir-edit" "namespace" "" "labels" $labels) }}
rules:
  - apiGroups: [weir.dev]
    resources: [superstreams, superstreamconsumers, offsetresets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [weir.dev]
    resources: [superstreamconsumers/scale]
    verbs: [get, update, patch]
