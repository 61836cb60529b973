# The shipped model `prop-looped-small`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate prop --hard --out data/prop-hard
data: data/prop-hard
architecture: looped
revision: 1
width: 32
feed_forward: 96
learning_rate: 0.01
weight_decay: 0.02
steps: 8000
report_seconds: 120
# At most 5 propositions and size 35, over the papers' operators.
mix: |
  1
  1 --hard
