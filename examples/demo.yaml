# What `make demo` trains. Every key is also a flag of `ltlkit train`.
data: out/demo/data
steps: 300
width: 32
feed_forward: 96
learning_rate: 0.01
report_seconds: 30
validation_samples: 100
