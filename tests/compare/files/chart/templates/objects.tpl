apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
{{- if not (lookup "v1" "Secret" .Release.Namespace "made-once") }}
---
apiVersion: v1
kind: Secret
metadata:
  name: made-once
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  ports: [{port: {{ .Values.port }}}]
