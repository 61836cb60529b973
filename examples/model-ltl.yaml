# The last of five stages of the shipped model `ltl`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate ltl --hard --out data/ltl-hard
data: data/ltl-hard
init: runs/ltl-4
teacher: solver
urgency_decay: 0.992
stay: 12
batch_size: 64
learning_rate: 0.002
weight_decay: 0.03
minutes: 50
validation_samples: 100
report_seconds: 180
mix: |
  0.7 --hard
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
  0.6 --family tour --scale 8..11
