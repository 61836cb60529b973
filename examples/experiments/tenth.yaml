title: A tenth of the propositional data
about: >
  The same number of steps on a tenth of the samples. Published figures are from arXiv 2410.17161.
task: prop
seeds: 1
data: {count: 200000}
train: {steps: 7000, report_seconds: 30, validation_samples: 200}
tests:
  standard: {count: 20000}
evaluate: {renamings: 10, renamed: 30, spread: 200}
models:
  dual-part, a tenth:
    embedding: dual-part
    data: {count: 20000}
  plain, a tenth:
    embedding: plain
    data: {count: 20000}
    published: {standard: 63.26}
  dual-part:
    embedding: dual-part
    published: {standard: [93.25, 56.45, 92.98]}
  plain:
    embedding: plain
    published: {standard: [95.62, 57.94, 76.02]}

scales:
  paper: # needs a GPU
    seeds: 3
    data: {count: 1000000, labels: spot}
    train:
      width: 132
      heads: 6
      feed_forward: 512
      encoder_layers: 6
      decoder_layers: 6
      random_width: 20
      tree_context: false
      batch_size: 1024
      steps: 50048 # 64 epochs of 800,000 samples
      dropout: 0.1
      mask_special_tokens: true
      rotary_cross_attention: true
      length_penalty: 1
      optimizer: adamw
      learning_rate: 0.001
      beta2: 0.95
      weight_decay: 0.1
      warm_up_steps: 1000
      schedule: cosine
      report_seconds: 120
    tests:
      standard: {count: 100000, labels: spot}
    evaluate: {renamings: 120, renamed: 1000, spread: 2000}
    models:
      dual-part, a tenth: {data: {count: 100000}}
      plain, a tenth: {data: {count: 100000}}
