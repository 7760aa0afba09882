apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-streams" "namespace" "") }}
rules:
  - {apiGroups: [weir.dev], resources: [superstreams], verbs: [get, list, watch, patch]}
  - {apiGroups: [weir.dev], resources: [superstreams/status], verbs: [update]}
  # What a reference names is read by that name, and never listed or watched.
  - {apiGroups: [""], resources: [secrets, services], verbs: [get]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
{{ include "weir.bindings" (list $ "weir-controller-streams" .Values.watchNamespaces false) }}
{{- if has "consumers" .Values.controllers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-consumers" "namespace" "" "labels" (dict "weir.dev/serves" "consumers")) }}
rules:
  - {apiGroups: [weir.dev], resources: [superstreamconsumers], verbs: [get, list, watch]}
  - {apiGroups: [weir.dev], resources: [superstreamconsumers/status], verbs: [update]}
  - {apiGroups: [weir.dev], resources: [superstreamconsumers/scale], verbs: [patch]}
  # For blockOwnerDeletion on what a consumer owns.
  - {apiGroups: [weir.dev], resources: [superstreamconsumers/finalizers], verbs: [update]}
  - {apiGroups: [weir.dev], resources: [offsetresets], verbs: [get, list, watch, patch]}
  - {apiGroups: [weir.dev], resources: [offsetresets/status], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create]}
  - {apiGroups: [apps], resources: [controllerrevisions], verbs: [list, watch, create, delete]}
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
{{ include "weir.bindings" (list $ "weir-controller-consumers" .Values.watchNamespaces true) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-nodes" "namespace" "" "labels" (dict "weir.dev/serves" "consumers")) }}
rules:
  # A node's zone decides which pod goes at scale-in.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
{{ include "weir.bindings" (list $ "weir-controller-nodes" list true) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-leader") }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-leader") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-controller-leader}
subjects:
  - kind: ServiceAccount
    name: weir-controller
    namespace: {{ .Release.Namespace }}
{{- if has "consumers" .Values.controllers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-image" "labels" (dict "weir.dev/serves" "consumers")) }}
rules:
  # The controller reads its own pod once, for the image that sidecars get.
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller-image" "labels" (dict "weir.dev/serves" "consumers")) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-controller-image}
subjects:
  - kind: ServiceAccount
    name: weir-controller
    namespace: {{ .Release.Namespace }}
{{- end }}
