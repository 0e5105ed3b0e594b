# Two pods train one classifier with Trainyard's own worker. hack/demo runs this, and makes the two claims.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: fashion-mnist
spec:
  nodes: 2
  worker:
    model: {type: mlp, layers: [784, 512, 512, 10]}
    dataset: {type: idx}
    train:
      max_epochs: 3
      dataloader: {batch_size_per_gpu: 128}
      optimizer: {type: SGD, lr: 0.05, momentum: 0.9}
    evaluation: {metrics: [accuracy]}
  inputs:
    - {name: training, claimName: fashion-mnist}
  output: {claimName: models}
  # Pods this small would fit on one node. This puts them on two.
  podTemplate:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {trainyard.dev/job-name: fashion-mnist}}
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
