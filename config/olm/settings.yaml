# A Subscription can set variables but no arguments, so each flag takes its value from a variable.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetcluster
  namespace: fleetcluster-system
spec:
  template:
    spec:
      containers:
        - name: manager
          args:
            - controller
            - --leader-elect
            - --leader-election-namespace=$(POD_NAMESPACE)
            - --watch-namespace=$(WATCH_NAMESPACE)
            - --argocd-namespace=$(ARGOCD_NAMESPACE)
            - --probe-interval=$(PROBE_INTERVAL)
            - --application-wait=$(APPLICATION_WAIT)
            - --gone-after=$(GONE_AFTER)
            - --removal-budget=$(REMOVAL_BUDGET)
            - --removal-window=$(REMOVAL_WINDOW)
            - --removal-delay=$(REMOVAL_DELAY)
            - --update-budget=$(UPDATE_BUDGET)
            - --update-timeout=$(UPDATE_TIMEOUT)
            - --ignore-label=$(IGNORE_LABEL)
            - --allow-in-cluster=$(ALLOW_IN_CLUSTER)
            - --allow-discovery=$(ALLOW_DISCOVERY)
            - --allow-cloud-auth=$(ALLOW_CLOUD_AUTH)
            - --allow-exec=$(ALLOW_EXEC)
            - --allow-insecure-tls=$(ALLOW_INSECURE_TLS)
            - --allow-loopback-servers=$(ALLOW_LOOPBACK_SERVERS)
          env:
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: WATCH_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['olm.targetNamespaces']"}}
            - {name: ARGOCD_NAMESPACE, value: openshift-gitops}
            - {name: PROBE_INTERVAL, value: 3m}
            - {name: APPLICATION_WAIT, value: 5m}
            - {name: GONE_AFTER, value: 5m}
            - {name: REMOVAL_BUDGET, value: 10%}
            - {name: REMOVAL_WINDOW, value: 1h}
            - {name: REMOVAL_DELAY, value: 30s}
            - {name: UPDATE_BUDGET, value: 10%}
            - {name: UPDATE_TIMEOUT, value: 15m}
            - {name: IGNORE_LABEL, value: ""}
            - {name: ALLOW_IN_CLUSTER, value: ""}
            - {name: ALLOW_DISCOVERY, value: ""}
            - {name: ALLOW_CLOUD_AUTH, value: ""}
            - {name: ALLOW_EXEC, value: ""}
            - {name: ALLOW_INSECURE_TLS, value: "false"}
            - {name: ALLOW_LOOPBACK_SERVERS, value: "false"}
