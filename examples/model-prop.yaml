# The shipped model `prop`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate prop --hard --out data/prop-hard
data: data/prop-hard
architecture: looped
width: 48
feed_forward: 128
batch_size: 128
learning_rate: 0.007
weight_decay: 0.02
steps: 4500
report_seconds: 120
# A CNF formula stays in the pool for many steps. A larger share would crowd out the small formulas.
mix: |
  8
  24  --hard
  6   --operators all
  8   --operators all --hard --size 20..80 --aps 8
  2   --operators all --size 50..200 --aps 26 --effort 100000
  1.5 --cnf --size 300..1700
