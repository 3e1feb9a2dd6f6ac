apiVersion: v1
kind: Service
metadata:
  name: fleetcluster
  namespace: fleetcluster-system
  labels:
    app.kubernetes.io/name: fleetcluster
    app.kubernetes.io/instance: fleetcluster
spec:
  selector:
    app.kubernetes.io/name: fleetcluster
    app.kubernetes.io/instance: fleetcluster
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
