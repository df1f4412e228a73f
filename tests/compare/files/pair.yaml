apiVersion: v1
kind: ConfigMap
metadata:
  name: first
  labels: {set: pair, rank: first}
data: {a: "1"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: second
  labels: {set: pair}
