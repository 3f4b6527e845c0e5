# One hub, and detectors on several nodes that share its cameras: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [hub.yaml, detectors.yaml]
configMapGenerator:
  - name: farface
    files: [farface.toml]
images:
  - name: farface
    newName: farface  # wherever your cluster pulls the image that you built
    newTag: 0.3.0
