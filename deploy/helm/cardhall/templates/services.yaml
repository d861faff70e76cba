apiVersion: v1
kind: Service
{{ include "cardhall.metadata" (list . "" "api") }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "cardhall.selector" (list . "worker") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: http}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
# Resolves to every ready worker, for gRPC clients that balance their own calls. The admin port
# is here alone, because a headless Service has no address outside the cluster.
apiVersion: v1
kind: Service
{{ include "cardhall.metadata" (list . "-headless" "worker") }}
spec:
  clusterIP: None
  selector: {{- include "cardhall.selector" (list . "worker") | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
    - {name: admin, port: 9090, targetPort: admin, appProtocol: http}
