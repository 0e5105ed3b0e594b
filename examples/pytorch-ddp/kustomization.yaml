# kubectl apply -k examples/pytorch-ddp
resources: [job.yaml]
configMapGenerator:
  - name: pytorch-ddp
    files: [train.py]
    options: {disableNameSuffixHash: true}
