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
  symbols: 43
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
  longest_answer: 1050
  most_names: 43
  largest_problem: 1717
  unseen: []
settings:
  architecture: looped
  width: 32
  feed_forward: 48
  revision: 2
  teacher: solver
  correction_weight: 2.0
  urgency_decay: 0.985
  stay: 10
  data: data/ltl-hard
  fresh: false
  mix: '0.7 --hard

    1.2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..60

    0.2 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10

    0.3 --effort 50000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8

    1 --trace-length 3..10 --timeout 0.1

    2.5 --trace-length 8..20 --timeout 0.1

    1 --family state-machine --scale 3..18

    0.6 --family patrol --scale 3..16

    0.5 --family queue --scale 1..8

    1 --family arbiter --scale 1..8

    2.2 --family rules --scale 5..40'
  hold_out: out/specs.txt
  minutes: 37.0
  steps: null
  init: runs/ltl-2
  seed: 0
  device: auto
  batch_size: 48
  optimizer: muon
  learning_rate: 0.002
  weight_decay: 0.05
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 100
  report_seconds: 180.0
