# No namespace is set here: one Role belongs in Argo CD's namespace, the other in the operator's.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - role.yaml
  - role_binding.yaml
