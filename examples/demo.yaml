# What `make demo` trains. Every key is also a flag of `ltlkit train`.
data: out/demo/data
minutes: 2
embedding: dual-part
report_seconds: 30
validation_samples: 300
