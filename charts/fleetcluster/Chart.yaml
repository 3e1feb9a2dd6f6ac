apiVersion: v2
name: fleetcluster
description: Keeps your clusters registered in Argo CD
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [argocd, gitops, multi-cluster]
