kind: ConfigMap
metadata:
  name: from-role
