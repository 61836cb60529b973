title: Horn rules over symbols that were never trained on
about: >
  A decoder proves or refutes a query, with a depth of 1 to 3. It trains on 20 symbols, or on 200
  where it says diverse. Each plain model has rows for 300, of which the last 100 are the unseen
  test's. The fixes are those of arXiv 2604.21632.
task: horn
data: {count: 40000}
train:
  embedding: plain
  symbols: 300
  normalize_rows: false
  batch_size: 32
  steps: 1200
  report_seconds: 5
  validation_samples: 100
tests:
  seen: {count: 5000}
  unseen: {count: 10000, aps: 100, skip_symbols: 200}
evaluate: {renamings: 0, spread: 0, draws: 1}
models:
  plain: {}
  untied: {tie: false}
  diverse: {data: {aps: 200}}
  copy head: {copy_head: true}
  copy head, diverse: {copy_head: true, data: {aps: 200}}
  copy head, diverse, untied: {copy_head: true, data: {aps: 200}, tie: false}
  frozen: {freeze_symbols: true}
  copy head, diverse, frozen: {copy_head: true, data: {aps: 200}, freeze_symbols: true}
  reset: {reset_every: 10}
  copy head, diverse, reset: {copy_head: true, data: {aps: 200}, reset_every: 10, seeds: 3}
  dual-part: {embedding: dual-part, normalize_rows: true, random_width: 32}
  dual-part with our additions:
    {embedding: dual-part, normalize_rows: true, random_width: 32, symbols: null, heads: 2,
     draw_per_sample: true, symbol_heads: true}
  dual-part, a draw for each sample:
    {embedding: dual-part, normalize_rows: true, random_width: 32, symbols: null, heads: 2,
     draw_per_sample: true}
  lexinvariant: {embedding: lexinvariant}

scales:
  paper: # needs a GPU. About 60 million parameters.
    seeds: 3
    data: {count: 1000000, depth: 1..8, size: 1..10, aps: 22}
    train: {width: 768, heads: 12, feed_forward: 3072, decoder_layers: 8, batch_size: 256, steps: 20000}
    tests:
      seen: {depth: 1..8, size: 1..10, aps: 22}
      unseen: {depth: 1..8, size: 1..10}
