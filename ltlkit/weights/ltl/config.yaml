format_version: 1
task: ltl
tokens:
- '0'
- '1'
- '!'
- X
- F
- G
- '&'
- '|'
- ->
- <->
- xor
- U
- R
- W
- M
- ;
- '{'
- '}'
experience:
  symbols: 26
  operators:
  - '0'
  - '1'
  - '!'
  - X
  - F
  - G
  - '&'
  - '|'
  - ->
  - <->
  - xor
  - U
  - R
  - W
  - M
  longest_answer: 150
  most_names: 26
  largest_problem: 250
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
  data: data/ltl-hard
  fresh: false
  mix: '2

    1   --hard

    2   --effort 30000 --operators all

    3   --effort 30000 --timeout 0.1 --operators all --hard --size 10..60

    0.5 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10

    1   --effort 50000 --patterns --aps 8

    1   --effort 100000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8

    0.3 --effort 100000 --timeout 0.1 --patterns --size 100..250 --aps 26'
  hold_out: out/specs.txt
  teacher: own-answers
  minutes: null
  steps: 9000
  init: null
  seed: 0
  device: auto
  precision: auto
  batch_size: 32
  optimizer: muon
  learning_rate: 0.007
  weight_decay: 0.02
  validation_samples: 500
  report_seconds: 120.0
