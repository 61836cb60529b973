title: Lexinvariant models of text
about: >
  Decoders learn from running text alone, in windows of 512 characters, and then take the two
  in-context tasks of arXiv 2305.16349. docs/studies/text.md says how to make out/corpus.txt.
task: text
data: {source: out/corpus.txt}
train:
  width: 192
  heads: 3
  feed_forward: 256
  decoder_layers: 2
  learning_rate: 0.015
  steps: 1200
  validation_samples: 0
tests:
  text: {source: out/corpus.txt}
  LookUp: {task: lookup, count: 10000}
  Permutation: {task: permutation, count: 10000}
evaluate: {renamings: 0, spread: 0, draws: 1}
models:
  ordinary: {embedding: plain}
  semi-lexinvariant: {random_share: 0.2}
  lexinvariant: {random_share: 1}
  # These show how much is due to the way that our decoder's heads start out.
  ordinary, no head start: {embedding: plain, head_start: false}
  lexinvariant, no head start: {random_share: 1, head_start: false}
  lexinvariant, untrained: {random_share: 1, steps: 1, learning_rate: 0}

scales:
  paper: # needs a GPU, and a far larger corpus. About 150 million parameters.
    train:
      width: 1024
      heads: 8
      feed_forward: 4096
      decoder_layers: 12
      batch_size: 64
      steps: 250000
      learning_rate: 0.001
      report_seconds: 600
