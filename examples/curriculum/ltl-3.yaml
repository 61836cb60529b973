# The third of five stages of the shipped model `ltl`: larger formulas.
data: data/ltl-hard
init: runs/ltl-2
teacher: solver
urgency_decay: 0.985
stay: 10
batch_size: 48
learning_rate: 0.002
weight_decay: 0.05
minutes: 37
validation_samples: 100
report_seconds: 180
mix: |
  0.7 --hard
  1.2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..60
  0.2 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10
  0.3 --effort 50000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8
  1 --trace-length 3..10 --timeout 0.1
  2.5 --trace-length 8..20 --timeout 0.1
  1 --family state-machine --scale 3..18
  0.6 --family patrol --scale 3..16
  0.5 --family queue --scale 1..8
  1 --family arbiter --scale 1..8
  2.2 --family rules --scale 5..40
