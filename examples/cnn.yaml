# A small convolutional network on Fashion-MNIST. It uses the claims that hack/cluster makes.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: cnn
spec:
  nodes: 2
  worker:
    model:
      type: sequential
      input_shape: [1, 28, 28]
      layers:
        - {type: Conv2d, out_channels: 16, kernel_size: 3, padding: 1}
        - {type: BatchNorm2d}
        - {type: ReLU}
        - {type: MaxPool2d, kernel_size: 2}
        - {type: Conv2d, out_channels: 32, kernel_size: 3, padding: 1}
        - {type: BatchNorm2d}
        - {type: ReLU}
        - {type: MaxPool2d, kernel_size: 2}
        - {type: Flatten}
        - {type: Linear, out_features: 128}
        - {type: ReLU}
        - {type: Dropout, p: 0.2}
        - {type: Linear, out_features: 10}
    dataset: {type: idx}
    train:
      max_epochs: 5
      dataloader: {batch_size_per_gpu: 64}
      optimizer: {type: AdamW, lr: 0.002}
      lr_scheduler: {type: CosineAnnealingLR, T_max: 5}
    evaluation: {metrics: [accuracy, f1]}
  inputs:
    - {name: training, claimName: fashion-mnist}
  output: {claimName: models}
