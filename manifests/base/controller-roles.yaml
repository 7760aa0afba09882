apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-controller-streams
rules:
  - {apiGroups: [weir.dev], resources: [superstreams], verbs: [get, list, watch, patch]}
  - {apiGroups: [weir.dev], resources: [superstreams/status], verbs: [update]}
  # What a reference names is read by that name, and never listed or watched.
  - {apiGroups: [""], resources: [secrets, services], verbs: [get]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-controller-streams
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-controller-streams}
subjects:
  - {kind: ServiceAccount, name: weir-controller, namespace: weir-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-controller-consumers
  labels: {weir.dev/serves: consumers}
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-controller-consumers
  labels: {weir.dev/serves: consumers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-controller-consumers}
subjects:
  - {kind: ServiceAccount, name: weir-controller, namespace: weir-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: weir-controller-nodes
  labels: {weir.dev/serves: consumers}
rules:
  # A node's zone decides which pod goes at scale-in.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: weir-controller-nodes
  labels: {weir.dev/serves: consumers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: weir-controller-nodes}
subjects:
  - {kind: ServiceAccount, name: weir-controller, namespace: weir-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: weir-controller-leader
  namespace: weir-system
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: weir-controller-leader
  namespace: weir-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-controller-leader}
subjects:
  - kind: ServiceAccount
    name: weir-controller
    namespace: weir-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: weir-controller-image
  namespace: weir-system
  labels: {weir.dev/serves: consumers}
rules:
  # The controller reads its own pod once, for the image that sidecars get.
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: weir-controller-image
  namespace: weir-system
  labels: {weir.dev/serves: consumers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: weir-controller-image}
subjects:
  - kind: ServiceAccount
    name: weir-controller
    namespace: weir-system
