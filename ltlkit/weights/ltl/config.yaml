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
  symbols: 61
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
  longest_answer: 3142
  most_names: 61
  largest_problem: 2564
  unseen: []
settings:
  architecture: looped
  width: 32
  feed_forward: 48
  revision: 2
  teacher: solver
  correction_weight: 2.0
  urgency_decay: 0.992
  stay: 12
  data: data/ltl-hard
  fresh: false
  mix: '0.7 --hard

    1.2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..60

    0.15 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10

    0.2 --effort 50000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8

    0.4 --trace-length 3..10 --timeout 0.1

    1.8 --trace-length 9..20 --timeout 0.1

    0.4 --family state-machine --scale 4..18

    0.2 --family patrol --scale 4..14

    0.2 --family queue --scale 2..8

    0.1 --family arbiter --scale 2..12

    0.5 --family rules --scale 8..50

    1.5 --family round-robin --scale 2..6

    0.3 --family round-robin --scale 7..10

    3 --family tour --scale 3..7

    0.6 --family tour --scale 8..11'
  hold_out: out/specs.txt
  minutes: 50.0
  steps: null
  init: runs/ltl-4
  seed: 0
  device: auto
  batch_size: 64
  optimizer: muon
  learning_rate: 0.002
  weight_decay: 0.03
  beta2: 0.98
  warm_up_steps: null
  schedule: linear
  validation_samples: 100
  report_seconds: 180.0
