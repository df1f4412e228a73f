modules:
  python_requires: controller
