# The second of four stages of the shipped model `prop`: formulas of middling size.
data: data/prop-hard
init: runs/prop-1
teacher: solver
correction_weight: 0.4
stay: 16
batch_size: 24
learning_rate: 0.005
weight_decay: 0.05
minutes: 12
validation_samples: 100
report_seconds: 120
mix: |
  2 --hard
  2 --operators all --hard --size 20..80 --aps 8
  0.5 --operators all --size 50..200 --aps 26 --effort 100000
  5 --family 3-sat --scale 16..64
  1.5 --family 4-sat --scale 16..36
  1.2 --family colouring --scale 10..50
  0.2 --family clique --scale 6..14
  0.3 --family scheduling --scale 5..20
  0.2 --family planning --scale 4..10
  0.5 --family circuit --scale 10..80
  0.5 --family parity --scale 6..24
