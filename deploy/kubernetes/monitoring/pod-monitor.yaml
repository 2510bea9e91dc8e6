apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: weir
  podMetricsEndpoints:
    - port: http
      interval: 15s
      authorization:
        # An access token with the viewer role, for the whole platform.
        credentials: { name: weir-metrics, key: token }
