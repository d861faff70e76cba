{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "cardhall.metadata" (list . "" "worker") }}
spec:
  podSelector:
    matchLabels: {{- include "cardhall.selector" (list . "worker") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}, {port: grpc}]
      {{- with .Values.networkPolicy.clients }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels: {{- include "cardhall.selector" (list $ "test") | nindent 14 }}
      {{- end }}
    - ports: [{port: admin}]
      from: {{- .Values.networkPolicy.scrapers | default (list (dict "namespaceSelector" dict)) | toYaml | nindent 8 }}
{{- if not .Values.externalRedis.existingSecret }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "cardhall.metadata" (list . "-redis" "redis") }}
spec:
  podSelector:
    matchLabels: {{- include "cardhall.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: redis}]
      from:
        - podSelector:
            matchLabels: {{- include "cardhall.selector" (list . "worker") | nindent 14 }}
{{- end }}
{{- end }}
