# test/install holds this equal to the chart's defaults.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetcluster
  namespace: fleetcluster-system
  labels:
    app.kubernetes.io/name: fleetcluster
    app.kubernetes.io/instance: fleetcluster
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fleetcluster
      app.kubernetes.io/instance: fleetcluster
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fleetcluster
        app.kubernetes.io/instance: fleetcluster
    spec:
      serviceAccountName: fleetcluster
      # The user is the image's, so that a platform that assigns its own can.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: fleetcluster:0.3.0
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --leader-elect
            - --leader-election-namespace=fleetcluster-system
            - --leader-election-id=fleetcluster
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --probe-interval=3m
            - --concurrency=8
            - --removal-budget=10%
            - --argocd-namespace=argocd
          env:
            - {name: GOMEMLIMIT, value: 460MiB} # 90% of the limit below
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            initialDelaySeconds: 15
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
