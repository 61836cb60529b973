title: How much training the dual-part model needs to pull ahead
about: >
  The propositional grid after a short and a longer run. A dual-part model must learn to tell
  symbols apart by their random parts, which a plain one gets for nothing.
task: prop
data: {count: 200000}
train: {steps: [2500, 7000], report_seconds: 30, validation_samples: 200}
tests:
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 10, renamed: 30, spread: 200}
models:
  dual-part: {embedding: dual-part}
  plain: {embedding: plain}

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
      steps: [5005, 50048]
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
      grid: {count: 410000}
    evaluate: {renamings: 120, renamed: 1000, spread: 2000}
