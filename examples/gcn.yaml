# A graph convolutional network that sorts the papers of Cora into topics. The claim `cora` holds nodes.tsv and
# edges.tsv, in the form that docs/worker-data.md gives.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: gcn
spec:
  worker:
    model: {type: gcn, layers: [1433, 16, 7], dropout: 0.5}
    dataset: {type: graph}
    train:
      max_epochs: 200
      dataloader: {batch_size_per_gpu: 140}  # all labelled nodes, so that an epoch is one step
      optimizer: {type: Adam, lr: 0.01, weight_decay: 0.0005}
      checkpoint: {period: {interval: 100}}
    evaluation:
      metrics: [accuracy]
      period: {interval: 20}
      dataloader: {batch_size_per_gpu: 1000}
  inputs:
    - {name: training, claimName: cora}
  output: {claimName: models}
