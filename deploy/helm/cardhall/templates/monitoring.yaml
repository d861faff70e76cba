{{- $job := include "cardhall.name" . }}
{{- $labels := empty .Values.monitoring.labels | ternary "" (toYaml .Values.monitoring.labels) }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "cardhall.metadata" (list . "" "monitoring") }}
    {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "cardhall.selector" (list . "worker") | nindent 6 }}
  endpoints:
    - port: admin
      path: /metrics
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ $job }}}
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "cardhall.metadata" (list . "" "monitoring") }}
    {{- $labels | nindent 4 }}
{{- /* Each release's rules watch its own workers. */}}
{{- $scope := printf "namespace=%q, job=%q" .Release.Namespace $job }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "job=\"cardhall\"" $scope | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{ include "cardhall.metadata" (list . "-dashboard" "monitoring") }}
    {{- merge (fromYaml $labels) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  cardhall.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
