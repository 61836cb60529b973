title: Names in stories
about: >
  A decoder says who held a thing, in stories of 2 to 6 people out of 20 names. arXiv 2410.17161
  leaves open whether its embedding carries over to names in language.
task: stories
seeds: 1
data: {count: 40000}
train: {batch_size: 32, steps: 1200, report_seconds: 5, validation_samples: 100}
tests:
  seen: {count: 5000}
  unseen names: {count: 5000, aps: 100, skip_symbols: 20}
  more people: {count: 5000, size: 7..10}
  both: {count: 5000, aps: 100, skip_symbols: 20, size: 7..10}
evaluate: {renamings: 0, spread: 0}
models:
  dual-part: {random_width: 32, seeds: 3}
  plain: {embedding: plain}
  alpha-renaming: {embedding: alpha-renaming, symbols: 120}
  lexinvariant: {embedding: lexinvariant}
  dual-part, copy head: {random_width: 32, copy_head: true, seeds: 3}
  dual-part with our additions:
    {random_width: 32, heads: 2, draw_per_sample: true, symbol_heads: true}

scales:
  large: # needs a GPU
    seeds: 3
    data: {count: 1000000}
    train: {width: 256, heads: 8, feed_forward: 1024, decoder_layers: 6, batch_size: 256, steps: 20000}
