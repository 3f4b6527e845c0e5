# The hub gives each camera to one detector, and to another if that one is lost.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: farface-detector
spec:
  replicas: 2
  selector:
    matchLabels: {app: farface, role: detector}
  template:
    metadata:
      labels: {app: farface, role: detector}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: farface, role: detector}
      terminationGracePeriodSeconds: 1  # a detector holds nothing to save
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
        - name: detector
          image: farface
          args: [worker, detector, --hub, "tcp://farface-hub:8471", --keys, /etc/farface-keys]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: keys, mountPath: /etc/farface-keys}
      volumes:
        - {name: data, emptyDir: {}}  # only the models
        - {name: tmp, emptyDir: {}}
        - name: keys
          secret:
            secretName: farface-keys
            defaultMode: 0440
            items:
              - {key: worker.key_secret, path: worker.key_secret}
              - {key: hub.key, path: hub.key}
