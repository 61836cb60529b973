# The shipped model `ltl-transformer`; docs/reference/shipped-models.md has its card.
# Its validation data: ltlkit generate ltl --hard --out data/ltl-hard
data: data/ltl-hard
architecture: transformer
drafts: 32
symbol_heads: true
stray_decay: 0.15
random_method: orthogonal
random_width: 14
encoder_layers: 2
loss: cross-entropy
normalize_features: false
batch_size: 56
learning_rate: 0.006
weight_decay: 0.04
steps: 11047
validation_samples: 200
report_seconds: 180
mix: |
  1   --size 3..20
  1.5
  2.5 --aps 5..5 --size 15..35
  1   --aps 3 --size 20..35
  4   --hard
