{{- with .Values.gateway }}
{{- if .enabled }}
{{- if not .parentRefs }}
{{- fail "set gateway.parentRefs to the Gateway that is to carry the routes" }}
{{- end }}
{{- /* A Gateway accepts only one of an HTTPRoute and a GRPCRoute for the same host. */}}
{{- if eq (.host | default "") (.grpcHost | default "") }}
{{- fail "set gateway.host, gateway.grpcHost or both, and give them different names" }}
{{- end }}
{{- /* The chart cannot read the Gateway, so it recognises a plain HTTP listener by the usual port and name. */}}
{{- range .parentRefs }}
{{- if or (eq (toString .port) "80") (eq (toString .sectionName) "http") }}
{{- include "cardhall.refuse" (list $ "plaintext" "gateway.parentRefs names a plain HTTP listener, so keys, tokens and cards would travel in clear text" "Name an HTTPS listener") }}
{{- end }}
{{- end }}
{{- $service := include "cardhall.name" $ }}
{{- /* The routes spell out what the API server would fill in, or Argo CD would see a difference. */}}
{{- $parents := list }}
{{- range .parentRefs }}
{{- $parents = append $parents (merge (deepCopy .) (dict "group" "gateway.networking.k8s.io" "kind" "Gateway")) }}
{{- end }}
{{- $onGke := $.Capabilities.APIVersions.Has "networking.gke.io/v1/GCPBackendPolicy" }}
{{- $timeouts := kindIs "bool" .liftTimeout | ternary .liftTimeout (not $onGke) }}
{{- if .host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "cardhall.metadata" (list $ "" "api") }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml $parents | nindent 4 }}
  hostnames: [{{ quote .host }}]
  {{- /* A stream lasts as long as its game, and some gateways end a request after 15 s. */}}
  rules:
    - matches: [{path: {type: Exact, value: /v1/play}}]
      backendRefs: [{group: "", kind: Service, name: {{ $service }}, port: 8081, weight: 1}]
      {{- if $timeouts }}
      timeouts: {request: 0s}
      {{- end }}
    - matches: [{path: {type: PathPrefix, value: /}}]
      backendRefs: [{group: "", kind: Service, name: {{ $service }}, port: 8080, weight: 1}]
      {{- if $timeouts }}
      timeouts: {request: 0s}
      {{- end }}
{{- end }}
{{- if .grpcHost }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
{{ include "cardhall.metadata" (list $ "" "api") }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml $parents | nindent 4 }}
  hostnames: [{{ quote .grpcHost }}]
  rules:
    - backendRefs: [{group: "", kind: Service, name: {{ $service }}, port: 50051, weight: 1}]
{{- end }}
{{- end }}
{{- end }}
