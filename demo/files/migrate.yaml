apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: busybox:1.37
          # This stands in for a real migration, which would sign in with these variables.
          command: [sh, -ec, 'test -n "$DB_PASSWORD"; echo "created orders and products as $DB_USER"']
          envFrom:
            - secretRef:
                name: database
