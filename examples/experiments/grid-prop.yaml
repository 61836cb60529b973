title: The propositional grid
about: >
  Models learn from at most 5 propositions and size 35, and are tested up to 10 and 50. Only the
  full-vocabulary model has seen more propositions. Published figures are from arXiv 2410.17161.
task: prop
seeds: 1
data: {count: 200000}
train: {steps: 7000, report_seconds: 30, validation_samples: 200}
tests:
  standard: {count: 20000}
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 10, renamed: 30, spread: 200}
models:
  dual-part:
    embedding: dual-part
    published: {standard: [93.25, 56.45, 92.98], grid: 77.7}
  plain:
    embedding: plain
    published: {standard: [95.62, 57.94, 76.02], grid: 37.11}
  alpha-renaming:
    embedding: alpha-renaming
    symbols: 10
    published: {grid: 68.96}
  full vocabulary:
    embedding: plain
    data: {aps: 10}
    published: {grid: 84.41}
  looped:
    architecture: looped
    width: 32
    feed_forward: 96
    learning_rate: 0.01
    weight_decay: 0.02
    steps: 1000

scales:
  paper: # needs a GPU
    seeds: 3
    data: {count: 1000000, labels: spot}
    train:
      width: 132
      heads: 6
      feed_forward: 512
      encoder_layers: 6
      decoder_layers: 6
      random_width: 20
      tree_context: false
      batch_size: 1024
      steps: 50048 # 64 epochs of 800,000 samples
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
      grid: {count: 410000}
    evaluate: {renamings: 120, renamed: 1000, spread: 2000}
    models:
      looped: {steps: 8000, batch_size: 64, optimizer: muon}
