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
  symbols: 5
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
  longest_answer: 138
  most_names: 5
  largest_problem: 207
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
  data: data/ltl-hard
  fresh: false
  mix: '2.5

    1.5 --operators all

    3   --hard

    1.5 --operators all --hard --size 8..30

    0.7 --patterns --hard

    0.5 --templates examples/curriculum/rules.ltl --hard --size 25..120

    0.9 --templates examples/curriculum/modes.ltl --hard --size 50..150

    0.5 --templates examples/curriculum/constraints.ltl --size 7..50

    0.1 --trace-length 2..6'
  hold_out: data/held-out.txt
  minutes: null
  steps: 19000
  init: runs/ltl-transformer-2
  seed: 0
  device: auto
  batch_size: 56
  optimizer: muon
  learning_rate: 0.0025
  weight_decay: 0.05
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 0
  report_seconds: 60.0
