apiVersion: v1
kind: ServiceAccount
metadata:
  name: weir-controller
  namespace: weir-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-controller
  namespace: weir-system
  labels: {app.kubernetes.io/name: weir-controller}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: weir-controller}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir-controller, app.kubernetes.io/part-of: weir}
    spec:
      serviceAccountName: weir-controller
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-controller}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-controller}
      containers:
        - name: controller
          image: localhost/weir:dev
          command: [weir-controller]
          env:
            - name: WEIR_LEASE_NAMESPACE
              # Left to its default, apiVersion makes a server-side apply conflict with an earlier client-side one.
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            # Sidecars get the image of this pod's container `controller`.
            - name: WEIR_POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir-controller
  namespace: weir-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: weir-controller}
