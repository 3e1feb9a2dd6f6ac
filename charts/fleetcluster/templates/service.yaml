apiVersion: v1
kind: Service
metadata:
  {{- include "fleetcluster.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "fleetcluster.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
