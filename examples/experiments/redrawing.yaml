title: How often the random part must be redrawn
about: >
  Steps between two draws, on the LTL grid. With 0, the one draw of training is kept for the test,
  and extended. arXiv 2410.17161 redraws at every step, and leaves the question open.
task: ltl
seeds: 3
data: {count: 200000}
train: {steps: 1500, report_seconds: 15, validation_samples: 200}
tests:
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 0, spread: 0}
models:
  often: {redraw_every: [1, 10]}
  seldom: {redraw_every: [100, 0], seeds: 1}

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
      grid: {count: 410000}
    models:
      seldom: {seeds: 3}
