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
  symbols: 125
  operators:
  - '1'
  - '!'
  - '&'
  - '|'
  - ->
  - <->
  - xor
  longest_answer: 104
  most_names: 125
  largest_problem: 1700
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
  width: 48
  heads: 4
  feed_forward: 128
  encoder_layers: 4
  decoder_layers: 2
  dropout: 0.0
  data: data/prop-hard
  fresh: false
  mix: '8

    24  --hard

    6   --operators all

    8   --operators all --hard --size 20..80 --aps 8

    2   --operators all --size 50..200 --aps 26 --effort 100000

    1.5 --cnf --size 300..1700'
  hold_out: null
  teacher: own-answers
  minutes: null
  steps: 4500
  init: null
  seed: 0
  device: auto
  precision: auto
  batch_size: 128
  optimizer: muon
  learning_rate: 0.007
  weight_decay: 0.02
  validation_samples: 500
  report_seconds: 120.0
