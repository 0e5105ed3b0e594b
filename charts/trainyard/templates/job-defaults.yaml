apiVersion: v1
kind: ConfigMap
metadata: {{- include "trainyard.metadata" . | nindent 2 }}
data:
  job-defaults.yaml: | {{- toYaml .Values.jobDefaults | nindent 4 }}
