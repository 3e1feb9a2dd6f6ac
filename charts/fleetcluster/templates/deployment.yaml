apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fleetcluster.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "fleetcluster.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fleetcluster.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "fleetcluster.name" . }}
      # The user is the image's, so that a platform that assigns its own can.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: {{ include "fleetcluster.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --leader-elect
            - --leader-election-namespace={{ .Release.Namespace }}
            - --leader-election-id={{ include "fleetcluster.name" . }}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --probe-interval={{ .Values.probeInterval }}
            - --concurrency={{ .Values.concurrency }}
            - --removal-budget={{ include "fleetcluster.removalBudget" . }}
            {{- /* A default is left to the operator, so that values which pin an image without the flag still work. */}}
            {{- range $key, $default := dict "applicationWait" "5m" "goneAfter" "5m" "removalWindow" "1h" "removalDelay" "30s" "updateBudget" "10%" "updateTimeout" "15m" }}
            {{- if and (hasKey $.Values $key) (ne (toString (get $.Values $key)) $default) }}
            - --{{ kebabcase $key }}={{ get $.Values $key | toString | replace "false" "off" }}
            {{- end }}
            {{- end }}
            {{- $repeated := dict
              "argocd-namespace" .Values.argocdNamespaces
              "watch-namespace" .Values.watchNamespaces
              "ignore-label" .Values.ignoreLabels
              "metrics-label" .Values.metricsLabels
              "allow-in-cluster" .Values.allow.inCluster
              "allow-discovery" .Values.allow.discovery
              "allow-cloud-auth" .Values.allow.cloudAuth
              "allow-exec" .Values.allow.exec
            }}
            {{- range $flag, $values := $repeated }}
            {{- range $values }}
            - {{ printf "--%s=%s" $flag . | quote }}
            {{- end }}
            {{- end }}
            {{- if .Values.allow.loopbackServers }}
            - --allow-loopback-servers
            {{- end }}
            {{- if .Values.allow.insecureTLS }}
            - --allow-insecure-tls
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- $env := .Values.extraEnv | default list }}
          {{- $memory := include "fleetcluster.goMemoryLimit" . }}
          {{- range $env }}{{ if eq .name "GOMEMLIMIT" }}{{ $memory = "" }}{{ end }}{{ end }}
          {{- with $memory }}{{ $env = prepend $env (dict "name" "GOMEMLIMIT" "value" .) }}{{ end }}
          {{- with $env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            initialDelaySeconds: 15
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
