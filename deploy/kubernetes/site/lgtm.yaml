apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: telemetry
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
# The same container as in deploy/grafana/lgtm.json. A test holds the two together.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lgtm
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: lgtm
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: lgtm
          image: grafana/otel-lgtm:0.31.0
          command: [bash, /ringside/start.sh, /otel-lgtm/run-all.sh]
          env:
            - { name: GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES, value: "false" }
            - { name: GF_ANALYTICS_CHECK_FOR_UPDATES, value: "false" }
            - { name: GF_ANALYTICS_REPORTING_ENABLED, value: "false" }
            - { name: GF_AUTH_ANONYMOUS_ENABLED, value: "true" }
            - { name: GF_AUTH_ANONYMOUS_ORG_ROLE, value: Viewer }
            - name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH
              value: /ringside/dashboards/run.json
            - { name: GF_NEWS_NEWS_FEED_ENABLED, value: "false" }
            - { name: GF_PLUGINS_PREINSTALL_DISABLED, value: "true" }
            - { name: GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED, value: "true" }
            - { name: GF_SECURITY_DISABLE_GRAVATAR, value: "true" }
            - { name: GF_SNAPSHOTS_ENABLED, value: "false" }
            - name: GF_SERVER_ROOT_URL
              valueFrom:
                configMapKeyRef: { name: settings, key: RINGSIDE_GRAFANA_URL }
            - name: RETENTION_DAYS
              valueFrom:
                configMapKeyRef: { name: settings, key: RINGSIDE_GRAFANA_RETENTION_DAYS }
          ports:
            - { name: grafana, containerPort: 3000 }
            - { name: otlp-http, containerPort: 4318 }
          readinessProbe:
            exec:
              command: [bash, /ringside/health.sh]
            timeoutSeconds: 10
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add: [DAC_OVERRIDE]
          volumeMounts:
            - name: telemetry
              mountPath: /data
            - name: files
              mountPath: /ringside
              readOnly: true
            - name: files
              subPath: provider.yaml
              mountPath: /otel-lgtm/grafana/conf/provisioning/dashboards/ringside.yaml
              readOnly: true
            - name: files
              subPath: tempo.yaml
              mountPath: /otel-lgtm/tempo-config.yaml
              readOnly: true
      volumes:
        - name: telemetry
          persistentVolumeClaim:
            claimName: telemetry
        - name: files
          configMap:
            name: lgtm-files
            items:
              - { key: health.sh, path: health.sh }
              - { key: provider.yaml, path: provider.yaml }
              - { key: run.json, path: dashboards/run.json }
              - { key: start.sh, path: start.sh }
              - { key: tempo.yaml, path: tempo.yaml }
---
apiVersion: v1
kind: Service
metadata:
  name: lgtm
spec:
  selector:
    app.kubernetes.io/name: lgtm
  ports:
    - { name: grafana, port: 3000, targetPort: grafana }
    - { name: otlp-http, port: 4318, targetPort: otlp-http }
---
# The collector and the three stores ask nobody for a password.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lgtm
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: lgtm
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: grafana
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: ringside
      ports:
        - port: otlp-http
