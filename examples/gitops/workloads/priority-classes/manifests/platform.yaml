apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: platform
value: 1000000
description: For add-ons that must outlast the applications that depend on them.
