# Fine-tunes BERT to classify text, and keeps the best epoch. The claim `reviews` holds train.csv and validation.csv,
# with the columns `text` and `label`; `bert` holds the Hugging Face folder of google-bert/bert-base-uncased.
# With `task: fill-mask` and no `num_labels` it trains the masked language model instead.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: bert
spec:
  instanceType: ml.g5.2xlarge
  worker:
    task: text-classification
    model: {type: bert, weights: /opt/ml/input/data/bert, num_labels: 2}
    dataset: {type: csv, sequence_length: 128}
    train:
      max_epochs: 4
      dataloader: {batch_size_per_gpu: 32}
      optimizer: {type: AdamW, lr: 0.00003, options: {grad_clip: {max_norm: 1}}}
      lr_scheduler: {type: LinearLR, start_factor: 1, end_factor: 0, total_iters: 4}
      checkpoint:
        period: {max_checkpoint_num: 2}
        best: {metric_key: accuracy, restore_best: true}
      hooks:
        - {type: TorchAMPOptimizerHook, dtype: bfloat16}
        - {type: EarlyStopHook, metric_key: accuracy, patience: 2}
    evaluation: {metrics: [accuracy, f1]}
  inputs:
    - {name: training, claimName: reviews}
    - {name: bert, claimName: bert}
  output: {claimName: models}
