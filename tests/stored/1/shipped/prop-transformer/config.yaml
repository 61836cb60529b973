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
  most_names: 5
  largest_problem: 35
  unseen: []
settings:
  architecture: transformer
  width: 64
  feed_forward: 128
  embedding: dual-part
  symbols: null
  random_width: 14
  random_method: orthogonal
  redraw_every: 1
  random_share: '1'
  freeze_symbols: false
  reset_every: 0
  copy_head: false
  normalize_parts: true
  normalize_rows: true
  normalize_features: false
  tie: true
  loss: cross-entropy
  heads: 4
  decoder_layers: 2
  dropout: 0.0
  precision: auto
  encoder_layers: 2
  tree_context: true
  symbol_heads: true
  drafts: 32
  stray_decay: 0.15
  data: data/prop-hard
  fresh: false
  mix: '1   --size 3..20

    1.5

    2.5 --aps 5..5 --size 15..35

    1   --aps 3 --size 20..35

    2.5   --hard'
  hold_out: null
  minutes: 56.0
  steps: null
  init: null
  seed: 0
  device: auto
  batch_size: 56
  optimizer: muon
  learning_rate: 0.006
  weight_decay: 0.04
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 200
  report_seconds: 180.0
