{{- if not .Values.externalRedis.existingSecret -}}
{{- $name := print (include "cardhall.name" .) "-redis" -}}
{{- $selector := include "cardhall.selector" (list . "redis") -}}
{{- $config := printf "%s\nmaxmemory %s\n%s" (.Files.Get "files/redis/redis.conf") .Values.redis.maxMemory .Values.redis.extraConfig -}}
apiVersion: v1
kind: ConfigMap
{{ include "cardhall.metadata" (list . "-redis" "redis") }}
data:
  redis.conf: | {{- $config | nindent 4 }}
  start.sh: | {{- .Files.Get "files/redis/start.sh" | nindent 4 }}
---
apiVersion: v1
kind: Service
{{ include "cardhall.metadata" (list . "-redis" "redis") }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "cardhall.metadata" (list . "-redis" "redis") }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  {{- /* Otherwise a pod that cannot start is never replaced, even by a rollback. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum $config | quote }}
    spec:
      {{- include "cardhall.pod" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          command: [sh, /etc/redis/start.sh]
          workingDir: /data
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: {{ include "cardhall.redisSecret" . | quote }}, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          {{- /* Redis is ready once it has loaded its file, which may take up to two hours. There is no
          readiness probe, because taking the only Redis out of its Service would turn a slow moment
          into an outage. */}}
          startupProbe:
            exec:
              command: [sh, -c, redis-cli -p 6379 ping | grep -q PONG]
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 3600
          livenessProbe:
            tcpSocket: {port: redis}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- include "cardhall.redisResources" . | nindent 12 }}
          {{- include "cardhall.confined" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/redis, readOnly: true}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.redis.storage.size | quote }}}
{{- end }}
