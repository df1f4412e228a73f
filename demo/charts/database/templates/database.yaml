apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: "{{ .Release.Name }}"
spec:
  serviceName: "{{ .Release.Name }}"
  selector:
    matchLabels:
      app: "{{ .Release.Name }}"
  template:
    metadata:
      labels:
        app: "{{ .Release.Name }}"
    spec:
      containers:
        - name: database
          image: "{{ .Values.image }}"
          command: [sh, -c, 'echo starting; sleep 1; echo "ready for $DB_USER"; exec sleep 86400']
          envFrom:
            - secretRef:
                name: "{{ .Values.existingSecret }}"
