apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  # A float would be printed as 1e+07.
  size: "{{ .Values.size }}"
