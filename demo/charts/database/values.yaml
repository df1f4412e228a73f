image: busybox:1.37
existingSecret: ""
