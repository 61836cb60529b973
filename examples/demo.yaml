# What `make demo` trains: the drafting transformer, for a few minutes on a CPU.
# Every key is also a flag of `ltlkit train`.
data: out/demo/data
architecture: drafting
steps: 3000
validation_samples: 100
report_seconds: 60
