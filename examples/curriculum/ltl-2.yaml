# The second of five stages of the shipped model `ltl`: formulas of middling size.
data: data/ltl-hard
init: runs/ltl-1
teacher: solver
stay: 6
batch_size: 24
learning_rate: 0.005
weight_decay: 0.05
minutes: 12
validation_samples: 100
report_seconds: 120
mix: |
  1 --hard
  2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..60
  0.5 --effort 50000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8
  2 --trace-length 3..8 --timeout 0.1
  2 --trace-length 6..13 --timeout 0.1
  1.5 --family state-machine --scale 3..10
  0.7 --family patrol --scale 3..10
  0.7 --family queue --scale 1..6
  1 --family arbiter --scale 1..5
  1.5 --family rules --scale 4..20
