# The third of four stages of the shipped model `prop`: larger formulas.
data: data/prop-hard
init: runs/prop-2
teacher: own-answers-or-solver
correction_weight: 0.4
urgency_decay: 0.992
stay: 32
batch_size: 48
learning_rate: 0.002
weight_decay: 0.05
minutes: 26
validation_samples: 100
report_seconds: 180
mix: |
  6 --hard
  4 --operators all --hard --size 20..80 --aps 8
  0.4 --operators all --size 50..200 --aps 26 --effort 100000
  2.5 --family 3-sat --scale 16..50
  2.5 --family 3-sat --scale 50..130
  2 --family 4-sat --scale 16..60
  1 --family colouring --scale 20..110
  0.1 --family clique --scale 6..18
  0.2 --family scheduling --scale 5..30
  0.15 --family planning --scale 4..14
  0.3 --family circuit --scale 10..120
  0.3 --family parity --scale 6..30
