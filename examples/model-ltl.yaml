# The shipped model `ltl`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate ltl --hard --out data/ltl-hard
data: data/ltl-hard
architecture: looped
width: 48
feed_forward: 128
batch_size: 32
learning_rate: 0.007
weight_decay: 0.02
steps: 9000
report_seconds: 120
mix: |
  2
  1   --hard
  2   --effort 30000 --operators all
  3   --effort 30000 --timeout 0.1 --operators all --hard --size 10..60
  0.5 --effort 30000 --timeout 0.1 --operators all --size 36..150 --aps 10
  1   --effort 50000 --patterns --aps 8
  1   --effort 100000 --timeout 0.1 --patterns --hard --size 20..100 --aps 8
  0.3 --effort 100000 --timeout 0.1 --patterns --size 100..250 --aps 26
