apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir
spec:
  selector:
    matchLabels: {app.kubernetes.io/part-of: weir}
  podMetricsEndpoints:
    # A series' own namespace label names its object's namespace, not Weir's.
    - {port: metrics, honorLabels: true}
