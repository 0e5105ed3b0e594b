# An ordinary PyTorch script under torchrun, on two pods. It uses the claims that hack/demo makes.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: pytorch-ddp
spec:
  nodes: 2
  image: docker.io/pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime # or any other with torchrun and NumPy
  script:
    entryPoint: train.py
    args: [--epochs, "1"]
    source: {configMapName: pytorch-ddp}
  inputs:
    - {name: training, claimName: fashion-mnist}
  output: {claimName: models}
  metrics:
    - {name: step, regex: 'step (\d+)/'}
    - {name: totalSteps, regex: 'step \d+/(\d+)'}
    - {name: loss, regex: 'loss (\S+)'}
    - {name: accuracy, regex: 'accuracy (\S+)'}
