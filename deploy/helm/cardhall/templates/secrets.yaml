{{- $generated := dict }}
{{- if not .Values.apiKeys.existingSecret }}
{{- $_ := set $generated "api-keys" "api-keys" }}
{{- end }}
{{- if not (or .Values.redis.existingSecret .Values.externalRedis.existingSecret) }}
{{- $_ := set $generated "redis" "password" }}
{{- end }}

{{- range $component, $key := $generated }}
{{- /* What the cluster holds wins, so an upgrade keeps a secret, even one rotated by hand. */}}
{{- $live := lookup "v1" "Secret" $.Release.Namespace (print (include "cardhall.name" $) "-" $component) }}
---
apiVersion: v1
kind: Secret
{{ include "cardhall.metadata" (list $ (print "-" $component) $component) }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{ $key }}: {{ dig "data" $key (randAlphaNum 40 | b64enc) $live | quote }}
{{- end }}
