{{- $tls := not (empty (.Values.tls).existingSecret) -}}
{{- $grpc := printf "{name: grpc, port: 50051, targetPort: grpc, appProtocol: %s}" (ternary "https" "kubernetes.io/h2c" $tls) -}}
apiVersion: v1
kind: Service
{{ include "cardhall.metadata" (list . "" "api") }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  selector: {{- include "cardhall.selector" (list . "worker") | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http, appProtocol: {{ ternary "https" "http" $tls }}}
    {{- if (.Values.gateway).enabled }}
    {{- /* The same port of the workers. A gateway learns from appProtocol to allow the upgrade. */}}
    - {name: websocket, port: 8081, targetPort: http, appProtocol: kubernetes.io/{{ ternary "wss" "ws" $tls }}}
    {{- end }}
    - {{ $grpc }}
---
# Resolves to every ready worker, for gRPC clients that balance their own calls. The admin port
# is here alone, because a headless Service has no address outside the cluster.
apiVersion: v1
kind: Service
{{ include "cardhall.metadata" (list . "-headless" "worker") }}
spec:
  clusterIP: None
  {{- with .Values.service.ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  selector: {{- include "cardhall.selector" (list . "worker") | nindent 4 }}
  ports:
    - {{ $grpc }}
    - {name: admin, port: 9090, targetPort: admin, appProtocol: http}
