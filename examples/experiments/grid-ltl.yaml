title: The LTL grid
about: >
  Models learn from at most 5 propositions and size 35, and are tested up to 10 and 50. Only the
  full-vocabulary model has seen more propositions. Published figures are from arXiv 2410.17161.
task: ltl
seeds: 3
data: {count: 200000}
train: {steps: 2500, report_seconds: 15, validation_samples: 200}
tests:
  standard: {count: 20000}
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 10, renamed: 30, spread: 200}
models:
  dual-part:
    embedding: dual-part
    published: {grid: 90.76}
  plain:
    embedding: plain
    seeds: 1
    published: {standard: [98.23, 83.23, 91.8], grid: 41.97}
  alpha-renaming:
    embedding: alpha-renaming
    symbols: 10
    published: {grid: 82.71}
  full vocabulary:
    embedding: plain
    data: {aps: 10}
    seeds: 1
    published: {grid: 92.82}
  looped: # a step costs more, so it gets fewer
    architecture: looped
    width: 32
    feed_forward: 96
    learning_rate: 0.01
    weight_decay: 0.02
    steps: 1000
    seeds: 1

scales:
  paper: # needs a GPU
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
      grid: {count: 410000}
    evaluate: {renamings: 120, renamed: 1000, spread: 2000}
    models:
      plain: {seeds: 3}
      full vocabulary: {seeds: 3}
      looped:
        {seeds: 3, steps: 8000, batch_size: 64, optimizer: muon, beta2: null, warm_up_steps: null, schedule: null}
