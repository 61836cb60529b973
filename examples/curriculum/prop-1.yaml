# The first of four stages of the shipped model `prop`: small formulas, from new weights.
data: data/prop-hard
architecture: looped
revision: 2
width: 32
feed_forward: 48
teacher: solver
correction_weight: 0.5
stay: 6
batch_size: 16
learning_rate: 0.007
weight_decay: 0.1
minutes: 3
validation_samples: 100
report_seconds: 120
mix: |
  3 --hard
  3 --operators all --hard --size 20..80 --aps 8
  4 --family 3-sat --scale 8..30
  1 --family 4-sat --scale 8..16
  1 --family colouring --scale 5..20
  0.3 --family clique --scale 4..8
  0.5 --family scheduling --scale 3..10
  0.5 --family planning --scale 4..6
  1 --family circuit --scale 5..40
  1 --family parity --scale 5..16
