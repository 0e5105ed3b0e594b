# Sixteen A100s on two nodes of an EKS cluster. The instance type gives each pod its 8 GPUs, 4 EFA devices, node
# selector and EFA variables, and runs one process per GPU. To see the pods: kubectl train render -f examples/p4d.yaml
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: bert
spec:
  nodes: 2
  instanceType: ml.p4d.24xlarge
  image: registry.example.com/team/bert:3 # yours, with train.py in /opt/ml/code
  script:
    entryPoint: train.py
    args: [--lr, "0.001"]
  output: {claimName: models}
