apiVersion: v1
kind: Service
metadata:
  name: farface-hub
spec:
  selector: {app: farface, role: hub}
  ports:
    - {name: workers, port: 8471}
    - {name: metrics, port: 8472}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: farface-hub
spec:
  serviceName: farface-hub
  replicas: 1  # the hub alone holds the database
  selector:
    matchLabels: {app: farface, role: hub}
  template:
    metadata:
      labels: {app: farface, role: hub}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hub
          image: farface
          envFrom:
            - secretRef: {name: farface-passwords}
          ports:
            - {name: workers, containerPort: 8471}
            - {name: metrics, containerPort: 8472}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "4", memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/farface}
            - {name: keys, mountPath: /etc/farface-keys}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: config, configMap: {name: farface}}
        - name: keys
          secret:
            secretName: farface-keys
            defaultMode: 0440
            items:
              - {key: hub.key_secret, path: hub.key_secret}
              - {key: worker.key, path: worker.key}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]  # block storage: SQLite's log does not work over NFS
        resources:
          requests: {storage: 10Gi}
