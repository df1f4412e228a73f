configMapGenerator:
  - name: built
    literals:
      - colour=green
