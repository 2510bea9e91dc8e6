apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    spec:
      # WEIR_DRAIN_MS, then WEIR_SHUTDOWN_TIMEOUT_MS, then 15 seconds to write usage.
      terminationGracePeriodSeconds: 100
      automountServiceAccountToken: false
      # A Service named weir would otherwise add WEIR_PORT and its like to the settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # The image's user `node`. Kubernetes can verify only a number.
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: weir
      containers:
        - name: weir
          image: weir
          ports:
            - { name: http, containerPort: 8080 }
          env:
            # Named one by one, so that a pod without them fails instead of running embedded.
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: weir, key: DATABASE_URL }
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: weir, key: REDIS_URL }
          envFrom:
            - configMapRef: { name: weir-settings }
            - secretRef: { name: weir }
          # Time for migrations. A pod that only waits for a store passes, and is not restarted.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 300
          # A new pod takes no calls, and a roll-out goes no further, until it has reached Postgres.
          # Not /readyz: without a store, a process that has started can still decide.
          readinessProbe:
            httpGet: { path: /startedz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 12
          resources:
            # No CPU limit, as throttling would delay decisions.
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
