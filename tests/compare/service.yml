- name: Predict a Service
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    ports:
      - {name: http, port: 80, targetPort: 8080}
    selector: {app: front}
  check_mode: true

- name: Create a Service
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    ports:
      - {name: http, port: 80, targetPort: 8080}
    selector: {app: front}

- name: Create the Service again
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    ports:
      - {name: http, port: 80, targetPort: 8080}
    selector: {app: front}

- name: Change the type of the Service
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    ports:
      - {name: http, port: 80, targetPort: 8080}
    selector: {app: front}
    type: NodePort
  diff: true

- name: Apply a Service from a definition
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: back
    apply: true
    definition:
      spec:
        ports:
          - {name: http, port: 80, targetPort: 8080}
        selector: {app: front}
  vars:
    differs: [result.metadata.annotations]

- name: Delete the applied Service
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: back
    state: absent
  vars:
    differs: [result.metadata.annotations]

- name: Delete the Service
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    state: absent

- name: Delete the Service again
  ferrokube.core.k8s_service:
    namespace: "{{ space }}"
    name: front
    state: absent
