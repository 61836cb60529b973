# What `make demo` trains: the design of `prop-transformer`, for a few minutes on a CPU.
# Every key is also a flag of `ltlkit train`.
data: out/demo/data
architecture: transformer
embedding: dual-part
drafts: 32
symbol_heads: true
stray_decay: 0.15
random_method: orthogonal
random_width: 14
encoder_layers: 2
loss: cross-entropy
normalize_features: false
batch_size: 48
learning_rate: 0.006
steps: 1200
validation_samples: 100
report_seconds: 60
