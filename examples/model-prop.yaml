# The last of four stages of the shipped model `prop`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate prop --hard --out data/prop-hard
data: data/prop-hard
init: runs/prop-3
teacher: own-answers-or-solver
correction_weight: 0.4
urgency_decay: 0.997
stay: 32
batch_size: 96
learning_rate: 0.0015
weight_decay: 0.03
minutes: 72
validation_samples: 100
report_seconds: 180
mix: |
  4 --hard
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
  0.25 --family parity --scale 6..30
