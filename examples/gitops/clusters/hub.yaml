cluster:
  name: in-cluster
themes:
  environment: management
workloads:
  priority-classes: deployed
  # default-limits: deployed
