apiVersion: v1
kind: ServiceAccount
metadata:
  name: weir-webhook
  namespace: {{ .Release.Namespace }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-webhook
  namespace: {{ .Release.Namespace }}
  labels: {app.kubernetes.io/name: weir-webhook}
spec:
  replicas: {{ .Values.webhook.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: weir-webhook}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir-webhook, app.kubernetes.io/part-of: weir}
      # The API server is not in the mesh, and brings its own TLS.
      annotations:
        config.linkerd.io/skip-inbound-ports: "9443"
        traffic.sidecar.istio.io/excludeInboundPorts: "9443"
    spec:
      serviceAccountName: weir-webhook
      automountServiceAccountToken: false
      {{- include "weir.placement" . | nindent 6 }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-webhook}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-webhook}
      containers:
        - name: webhook
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          command: [weir-webhook]
          args:
            - --tls-cert-file=/tls/tls.crt
            - --tls-key-file=/tls/tls.key
            {{- range .Values.webhook.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.webhook.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: tls
          secret: {secretName: weir-webhook-tls}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir-webhook
  namespace: {{ .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: weir-webhook}
---
apiVersion: v1
kind: Service
metadata:
  name: weir-webhook
  namespace: {{ .Release.Namespace }}
spec:
  selector: {app.kubernetes.io/name: weir-webhook}
  ports:
    - {name: https, port: 443, targetPort: https}
