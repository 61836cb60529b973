title: The perturbed LTL training set
about: >
  Each training sample is renamed in order of first appearance in its answer, so names give the
  answer away. The test set is left alone. Published figures are from arXiv 2410.17161.
task: ltl
data: {count: 200000, perturbed: true}
train: {steps: 2500, report_seconds: 15, validation_samples: 200}
tests:
  standard: {count: 20000}
evaluate: {renamings: 10, renamed: 30, spread: 200}
models:
  dual-part:
    embedding: dual-part
    published: {standard: [95.94, 76.45, 98.29]}
  plain:
    embedding: plain
    published: {standard: [34.13, 12.12, 40.91]}
  alpha-renaming:
    embedding: alpha-renaming
    published: {standard: [97.96, 77.66, 98.86]}

scales:
  paper: # needs a GPU
    seeds: 3
    data: {count: 1000000, labels: spot}
    train:
      width: 128
      heads: 8
      feed_forward: 1024
      encoder_layers: 8
      decoder_layers: 8
      random_width: 5
      tree_context: false
      batch_size: 768
      steps: 52100 # 50 epochs of 800,000 samples
      dropout: 0.1
      mask_special_tokens: true
      rotary_cross_attention: true
      length_penalty: 1
      optimizer: adamw
      learning_rate: 0.001
      beta2: 0.95
      weight_decay: 0.1
      warm_up_steps: 1000
      schedule: cosine
      report_seconds: 120
    tests:
      standard: {count: 100000, labels: spot}
    evaluate: {renamings: 120, renamed: 1000, spread: 2000}
