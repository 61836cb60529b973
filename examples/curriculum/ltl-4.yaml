# The fourth of five stages of the shipped model `ltl`: longer traces, in larger batches.
data: data/ltl-hard
init: runs/ltl-3
teacher: solver
urgency_decay: 0.992
stay: 14
batch_size: 72
learning_rate: 0.0015
weight_decay: 0.03
minutes: 58
validation_samples: 100
report_seconds: 180
mix: |
  0.7 --hard
  1.2 --effort 30000 --timeout 0.1 --operators all --hard --size 10..60
  0.2 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10
  0.3 --effort 50000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8
  0.7 --trace-length 3..10 --timeout 0.1
  3.2 --trace-length 9..20 --timeout 0.1
  1.3 --family state-machine --scale 4..22
  0.7 --family patrol --scale 4..18
  0.6 --family queue --scale 2..10
  0.7 --family arbiter --scale 2..12
  1.6 --family rules --scale 8..60
