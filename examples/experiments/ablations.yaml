title: Ablations of the dual-part model
about: >
  One change at a time, on the LTL grid. AdaCos needs cosines, so the rows and the features lose their
  normalisation only together with it. Published figures are from arXiv 2410.17161.
task: ltl
seeds: 3
data: {count: 200000}
train: {steps: 1500, report_seconds: 15, validation_samples: 200}
tests:
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 0, spread: 0}
models:
  dual-part: # hypercube vertices, every normalisation, AdaCos, tied
    embedding: dual-part
    published: {grid: 90.76}
  neighbouring points: {random_method: neighbours}
  normal vectors: {random_method: normal}
  no part normalisation:
    normalize_parts: false
    published: {grid: 29.53}
  no AdaCos: {loss: cross-entropy}
  no AdaCos or feature normalisation:
    loss: cross-entropy
    normalize_features: false
    published: {grid: 81.45}
  no AdaCos or row normalisation: {loss: cross-entropy, normalize_rows: false}
  untied: {tie: false}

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
