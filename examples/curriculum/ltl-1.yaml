# The first of five stages of the shipped model `ltl`: small formulas, from new weights.
data: data/ltl-hard
architecture: looped
revision: 2
width: 32
feed_forward: 48
teacher: solver
stay: 4
batch_size: 16
learning_rate: 0.007
weight_decay: 0.1
minutes: 3
validation_samples: 100
report_seconds: 120
mix: |
  1 --hard
  2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..40
  4 --trace-length 3..7 --timeout 0.1
  2 --family state-machine --scale 2..6
  1 --family patrol --scale 3..6
  1 --family queue --scale 1..3
  1 --family arbiter --scale 1..3
  1 --family rules --scale 3..8
