apiVersion: v1
kind: ServiceAccount
metadata:
  name: ringside
---
# SQLite needs a block volume: its locks do not hold on a network file system.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ringside
spec:
  # One data folder has one backend at a time.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: ringside
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: ringside
      # The links of the service named ringside would include a RINGSIDE_PORT.
      enableServiceLinks: false
      # Time to end the runs under way and remove their Jobs.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 9000
        runAsGroup: 9000
        fsGroup: 9000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: ringside
          image: ringside
          envFrom:
            - configMapRef:
                name: settings
            - secretRef:
                name: secrets
                optional: true
          ports:
            - name: http
              containerPort: 8080
          # Not /health: while no lab can run, the site must still serve, and say why.
          readinessProbe:
            tcpSocket:
              port: http
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: runs
              mountPath: /data
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: runs
          persistentVolumeClaim:
            claimName: runs
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
---
apiVersion: v1
kind: Service
metadata:
  name: ringside
spec:
  selector:
    app.kubernetes.io/name: ringside
  ports:
    - name: http
      port: 8080
      targetPort: http
