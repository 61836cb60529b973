format_version: 1
task: prop
tokens:
- '0'
- '1'
- '!'
- '&'
- '|'
- ->
- <->
- xor
experience:
  symbols: 5
  operators:
  - '1'
  - '!'
  - '&'
  - '|'
  - <->
  - xor
  longest_answer: 10
settings:
  architecture: looped
  embedding: dual-part
  symbols: null
  random_width: 16
  random_method: hypercube
  normalize_parts: true
  normalize_rows: true
  normalize_features: true
  tie: true
  tree_context: true
  loss: adacos
  width: 32
  heads: 4
  feed_forward: 96
  encoder_layers: 4
  decoder_layers: 2
  dropout: 0.0
  data: data/prop-hard
  fresh: false
  mix: '1

    1 --hard'
  hold_out: null
  teacher: own-answers
  minutes: null
  steps: 8000
  init: null
  seed: 0
  device: auto
  precision: auto
  batch_size: 64
  optimizer: muon
  learning_rate: 0.01
  weight_decay: 0.02
  validation_samples: 500
  report_seconds: 120.0
