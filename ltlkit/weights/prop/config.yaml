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
  symbols: 330
  operators:
  - '!'
  - '&'
  - '|'
  - ->
  - <->
  - xor
  longest_answer: 660
  most_names: 330
  largest_problem: 14859
  unseen: []
settings:
  architecture: looped
  width: 32
  feed_forward: 48
  revision: 2
  teacher: own-answers-or-solver
  correction_weight: 0.4
  urgency_decay: 0.997
  stay: 32
  data: data/prop-hard
  fresh: false
  mix: '4 --hard

    3 --operators all --hard --size 20..80 --aps 8

    0.3 --operators all --size 50..200 --aps 26 --effort 100000

    4 --family 3-sat --scale 16..50

    2.5 --family 3-sat --scale 50..140

    2.5 --family 4-sat --scale 16..60

    0.6 --family colouring --scale 20..110

    0.08 --family clique --scale 6..18

    0.15 --family scheduling --scale 5..30

    0.12 --family planning --scale 4..14

    0.25 --family circuit --scale 10..120

    0.25 --family parity --scale 6..30'
  hold_out: null
  minutes: 72.0
  steps: null
  init: runs/prop-3
  seed: 0
  device: auto
  batch_size: 96
  optimizer: muon
  learning_rate: 0.0015
  weight_decay: 0.03
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 100
  report_seconds: 180.0
