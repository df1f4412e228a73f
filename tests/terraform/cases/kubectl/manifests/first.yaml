---
# The first document.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sized
  namespace: elsewhere
data:
  size: "${size}"
  item10: it's
  item9: |
    two
    lines
--- # Nothing here.
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
