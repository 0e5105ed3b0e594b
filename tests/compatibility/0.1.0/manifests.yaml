apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: script
  labels: {kueue.x-k8s.io/queue-name: team}
spec:
  nodes: 2
  instanceType: ml.p4d.24xlarge
  resources: {limits: {nvidia.com/gpu: 4}, requests: {cpu: 20, memory: 200Gi}}
  processesPerNode: 4
  image: registry.example.com/bert:3
  script:
    entryPoint: train.py
    args: [--lr, "0.001"]
    source: {uri: "s3://acme/code.tar.gz", secretName: keys}
  distribution: {type: Torchrun, launcher: Image, options: [--tee, "3"]}
  env:
    - {name: A, value: b}
    - {name: B, valueFrom: {secretKeyRef: {name: keys, key: b, optional: true}}}
    - {name: C, valueFrom: {configMapKeyRef: {name: settings, key: c, optional: true}}}
    - {name: D, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
    - {name: E, valueFrom: {resourceFieldRef: {containerName: trainer, resource: limits.memory, divisor: 1Mi}}}
  envFrom:
    - {prefix: APP_, configMapRef: {name: settings, optional: true}}
    - secretRef: {name: keys, optional: true}
  serviceAccountName: trainer
  inputs:
    - {name: training, uri: "s3://acme/corpus", secretName: keys, distribution: ShardedByKey, contentType: text/csv}
    - {name: weights, uri: "hf://google-bert/bert-base-uncased"}
    - {name: test, claimName: data, subPath: test, mountPath: /test}
    - {name: settings, configMapName: settings}
  output: {uri: "s3://acme/models", secretName: keys, compression: Gzip}
  checkpoints: {uri: "gs://acme/checkpoints", secretName: keys, mountPath: /checkpoints}
  liveOutputs:
    - {name: tensorboard, uri: "s3://acme/boards", secretName: keys, mountPath: /boards}
    - {name: traces, claimName: models, subPath: traces}
  scratch: {size: 200Gi, storageClassName: fast}
  hyperparameters: {epochs: 3, layers: [1, 2], fp16: true, note: "a b"}
  experiment: {name: bert, trial: sweep, displayName: first}
  metrics: [{name: loss, regex: 'loss=(\S+)'}]
  register:
    group: bert
    description: A classifier
    image: registry.example.com/server:1
    framework: PYTORCH
    frameworkVersion: "2.8"
    contentTypes: [text/csv]
    responseTypes: [application/json]
    inferenceInstanceTypes: [ml.m5.xlarge]
    transformInstanceTypes: [ml.m5.xlarge]
  runPolicy:
    suspend: true
    maxRestarts: 5
    resetRestartsAfterSeconds: 3600
    failOnExitCodes: [2]
    startupTimeoutSeconds: 600
    maxRuntimeSeconds: 86400
    hangTimeoutSeconds: 900
    ttlSecondsAfterFinished: 3600
  scheduling: {topologyKey: topology.kubernetes.io/zone}
  podTemplate:
    metadata: {labels: {team: a}, annotations: {note: b}}
    spec:
      containers: [{name: trainer, securityContext: {capabilities: {add: [IPC_LOCK]}}}]
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: compiled}
spec:
  instanceType: ml.p3.2xlarge
  framework: {name: huggingface, version: "1.11.0", pyVersion: py38, transformersVersion: "4.21.1", region: us-east-1}
  compiler: {enabled: true, debug: true}
  script: {entryPoint: train.py, source: {claimName: code, subPath: bert}}
  distribution: {type: TorchXLA}
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: mpi}
spec:
  nodes: 2
  image: registry.example.com/mpi:1
  script: {entryPoint: fit.py, source: {configMapName: code}}
  distribution: {type: MPI, options: [-x, NCCL_DEBUG=INFO]}
  scheduling: {gang: Volcano, queue: research}
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: module}
spec:
  image: registry.example.com/bert:3
  script: {module: pkg.train}
  distribution: {launcher: Native}
  scheduling: {gang: Coscheduling}
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: command}
spec:
  image: registry.example.com/bert:3
  command: [accelerate, launch, train.py]
  distribution: {type: None}
  checkpoints: {claimName: models, subPath: checkpoints}
  output: {claimName: models, subPath: runs, compression: None}
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: gpt2}
spec:
  nodes: 2
  distribution: {modelParallel: {partitions: 2, microbatches: 4}}
  worker:
    model: {type: gpt2, vocab_size: 256, n_positions: 64, n_embd: 128, n_head: 4, n_layer: 4, attn_pdrop: 0}
    dataset: {type: jsonl, tokenizer: bytes, text_column: body, streaming: true, train_file: "part-*.jsonl"}
    train:
      max_epochs: 3
      train_iters_per_epoch: 200
      seed: 1
      dataloader: {batch_size_per_gpu: 8, workers_per_gpu: 2, shuffle: true, drop_last: true}
      optimizer:
        type: AdamW
        lr: 0.001
        betas: [0.9, 0.95]
        options: {cumulative_iters: 2, grad_clip: {max_norm: 1}, shard_state: true}
      lr_scheduler:
        type: CosineAnnealingLR
        T_max: 600
        options: {lr_strategy: by_step, warmup: {type: LinearWarmup, warmup_iters: 50}}
      logging: {interval: 5}
      hooks: [{type: TensorboardHook}, {type: TorchAMPOptimizerHook, dtype: bfloat16}]
    evaluation: {metrics: [perplexity], val_iters_per_epoch: 20, period: {eval_strategy: by_step, interval: 100}}
  inputs: [{name: training, claimName: corpus}]
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: bert}
spec:
  worker:
    task: text-classification
    model: {type: bert, weights: /opt/ml/input/data/bert, num_labels: 2}
    dataset: {type: csv, sequence_length: 128, label_column: stars, text_pair_column: title}
    train:
      max_epochs: 4
      dataloader: {batch_size_per_gpu: 32}
      optimizer: {type: Adam, lr: 0.00003}
      lr_scheduler: {type: LinearLR, start_factor: 1, end_factor: 0, total_iters: 4}
      checkpoint: {period: {max_checkpoint_num: 2}, best: {metric_key: accuracy, restore_best: true}}
      hooks: [{type: EarlyStopHook, metric_key: accuracy, patience: 2}]
    evaluation: {metrics: [accuracy, f1]}
  inputs: [{name: training, claimName: reviews}, {name: bert, claimName: bert}]
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: cnn}
spec:
  worker:
    model:
      type: sequential
      input_shape: [1, 28, 28]
      layers:
        - {type: Conv2d, out_channels: 16, kernel_size: 3, padding: 1}
        - {type: BatchNorm2d}
        - {type: ReLU}
        - {type: MaxPool2d, kernel_size: 2}
        - {type: Flatten}
        - {type: Dropout, p: 0.2}
        - {type: Linear, out_features: 10}
    dataset: {type: idx}
    train:
      max_epochs: 5
      dataloader: {batch_size_per_gpu: 64}
      optimizer: {type: SGD, lr: 0.05, momentum: 0.9, nesterov: true}
      lr_scheduler: {type: MultiStepLR, milestones: [2, 4]}
  inputs: [{name: training, claimName: images}]
---
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata: {name: gcn}
spec:
  worker:
    model: {type: gcn, layers: [1433, 16, 7], dropout: 0.5}
    dataset: {type: graph, normalize_features: true}
    train: {max_epochs: 200, optimizer: {type: Adam, lr: 0.01, weight_decay: 0.0005}}
  inputs: [{name: training, claimName: cora}]
---
apiVersion: trainyard.dev/v1alpha1
kind: ModelPackage
metadata: {name: bert-1}
spec:
  group: bert
  version: 1
  approval: Approved
  artifacts: {uri: "s3://acme/models/model.tar.gz", secretName: keys, serviceAccountName: reader}
  job: {name: script, uid: 5a1d2c3e-0000-4000-8000-000000000000}
  metrics: {loss: "0.35"}
  description: A classifier
  image: registry.example.com/server:1
  framework: PYTORCH
  frameworkVersion: "2.8"
  contentTypes: [text/csv]
  responseTypes: [application/json]
  inferenceInstanceTypes: [ml.m5.xlarge]
  transformInstanceTypes: [ml.m5.xlarge]
---
apiVersion: trainyard.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: fill-mask}
spec:
  model: {uri: "hf://google-bert/bert-base-uncased", secretName: keys}
  task: fill-mask
  instanceTypes: [ml.g5.xlarge, ml.m5.xlarge]
  schedulingTimeoutSeconds: 60
  startupTimeoutSeconds: 300
  replicas: 2
  sample: {input: {inputs: "A [MASK] model."}, output: [{score: 0.1}], contentType: application/json}
  resources: {limits: {memory: 4Gi}, requests: {cpu: 1, memory: 2Gi}}
  env: [{name: A, value: b}]
  serviceAccountName: reader
  podTemplate: {metadata: {labels: {team: a}}, spec: {priorityClassName: serving}}
---
apiVersion: trainyard.dev/v1alpha1
kind: ModelEndpoint
metadata: {name: newest}
spec:
  model: {group: bert}
  image: registry.example.com/server:1
