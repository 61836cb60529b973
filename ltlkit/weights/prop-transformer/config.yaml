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
  - ->
  - <->
  - xor
  longest_answer: 10
  most_names: 5
  largest_problem: 160
  unseen: []
  split_rules:
  - 2
settings:
  architecture: drafting
  width: 48
  feed_forward: 96
  embedding: dual-part
  random_width: 12
  encoder_layers: 2
  drafts: 600
  data: data/prop-hard
  fresh: false
  mix: '1   --size 3..20

    1.5

    2   --hard

    2   --operators all --hard --size 10..50

    3   --templates examples/curriculum/constraints.ltl --size 7..50

    0.5 --cnf --aps 5 --size 30..160'
  hold_out: data/held-out.txt
  minutes: null
  steps: 36000
  init: null
  seed: 0
  device: auto
  batch_size: 56
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.05
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 0
  report_seconds: 60.0
