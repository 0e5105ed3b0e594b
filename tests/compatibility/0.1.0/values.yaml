image:
  registry: registry.example.com/team
  tag: 0.1.0
  operator: registry.example.com/operator:1
  worker: registry.example.com/worker:1
  cudaWorker: registry.example.com/worker-cuda:1
  pullPolicy: Always
  pullSecrets: [{name: registry}]
jobDefaults: {podTemplate: {spec: {priorityClassName: training}}}
region: us-east-1
imageCatalog:
  mirror: registry.example.com/aws
  registries: {aws: {"123456789012": [xx-east-1]}}
  images:
    - version: 2.10.0
      python: py313
      processors: gpu
      cuda: cu130
      repository: pytorch-training
      tag: 2.10.0-gpu-py313-cu130-ubuntu22.04-sagemaker
crds: {install: true}
namespaces: [vision, speech]
logTail: false
networkPolicies: true
lostNodeSeconds: 30
replicas: 3
leaseSeconds: 30
logLevel: debug
logFormat: json
metrics:
  enabled: true
  port: 9090
  serviceMonitor: {enabled: true, labels: {release: prometheus}, interval: 15s}
  rules: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true, labels: {grafana_dashboard: "1"}}
rbac: {aggregate: false}
port: 9443
resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 1Gi}}
podAnnotations: {note: a}
podLabels: {team: a}
priorityClassName: system-cluster-critical
nodeSelector: {pool: system}
tolerations: [{key: system, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]
podSecurityContext: {runAsNonRoot: true}
securityContext: {readOnlyRootFilesystem: true}
