# A small GPT-2 over bytes, on four CPU ranks: each pod holds one replica, in two halves. The claim `corpus` holds
# train.txt and validation.txt.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: gpt2-pipeline
spec:
  nodes: 2
  processesPerNode: 2
  distribution:
    modelParallel: {partitions: 2, microbatches: 4}
  worker:
    model: {type: gpt2, vocab_size: 256, n_positions: 64, n_embd: 128, n_head: 4, n_layer: 4}
    dataset: {type: text, tokenizer: bytes}
    train:
      max_epochs: 3
      train_iters_per_epoch: 200
      dataloader: {batch_size_per_gpu: 8}
      optimizer: {type: AdamW, lr: 0.001, options: {grad_clip: {max_norm: 1}}}
      lr_scheduler:
        type: CosineAnnealingLR
        T_max: 600
        options: {lr_strategy: by_step, warmup: {type: LinearWarmup, warmup_iters: 50}}
    evaluation: {metrics: [perplexity], val_iters_per_epoch: 20}
  inputs:
    - {name: training, claimName: corpus}
  output: {claimName: models}
