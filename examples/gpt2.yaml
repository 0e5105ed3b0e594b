# Pretrains GPT-2 124M on 16 GPUs, in updates of half a million tokens. The claim `corpus` holds train.txt and
# validation.txt, and `gpt2` the Hugging Face folder of openai-community/gpt2, of which this takes only the tokenizer.
# To go on from its weights too, set `model.weights` to that folder.
apiVersion: trainyard.dev/v1alpha1
kind: TrainingJob
metadata:
  name: gpt2
spec:
  nodes: 2
  instanceType: ml.p4d.24xlarge
  worker:
    model: {type: gpt2, embd_pdrop: 0, resid_pdrop: 0, attn_pdrop: 0}
    dataset: {type: text, tokenizer: /opt/ml/input/data/gpt2, streaming: true}
    train:
      max_epochs: 40
      train_iters_per_epoch: 1000
      dataloader: {batch_size_per_gpu: 16}
      optimizer:
        type: AdamW
        lr: 0.0006
        betas: [0.9, 0.95]
        weight_decay: 0.1
        options: {cumulative_iters: 2, grad_clip: {max_norm: 1}, shard_state: true}
      lr_scheduler:
        type: CosineAnnealingLR
        T_max: 40000
        options:
          lr_strategy: by_step
          warmup: {type: LinearWarmup, warmup_iters: 1400, warmup_ratio: 0.01}
      checkpoint: {period: {max_checkpoint_num: 2}}
      hooks:
        - {type: TorchAMPOptimizerHook, dtype: bfloat16}
    evaluation: {metrics: [perplexity], val_iters_per_epoch: 20}
  inputs:
    - {name: training, claimName: corpus}
    - {name: gpt2, claimName: gpt2}
  checkpoints: {claimName: checkpoints}
  output: {claimName: models}
