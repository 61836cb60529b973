title: Permutation, at ten times the budget
about: >
  The lexinvariant model of lexinvariant.yaml reads 49 million characters in place of 5 million. To
  save time it has no probe, and its windows have 128 characters, which is room for any problem.
task: text
data: {source: out/corpus.txt, context: 128}
train:
  width: 192
  heads: 3
  feed_forward: 256
  decoder_layers: 2
  head_start: false
  probe: false
  learning_rate: 0.01
  batch_size: 32
  steps: 12000
  report_seconds: 120
  validation_samples: 0
tests:
  LookUp: {task: lookup, count: 10000}
  Permutation: {task: permutation, count: 10000}
evaluate: {renamings: 0, spread: 0, draws: 1}
models:
  lexinvariant: {random_share: 1}

scales:
  large: # needs a GPU, and a larger corpus
    train: {width: 512, heads: 8, feed_forward: 2048, decoder_layers: 6, batch_size: 256, steps: 50000}
