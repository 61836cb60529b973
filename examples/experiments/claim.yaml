title: Dual-part against alpha-renaming, on Spot's labels
about: >
  The paper's claim, with three seeds. Every model sees a million samples, with at most 5
  propositions and size 35, and is tested up to 10 and 50. Making the data needs Spot.
task: ltl
seeds: 3
data: {count: 200000, labels: spot, timeout: 0.2}
train: {batch_size: 128, steps: 7850, report_seconds: 120, validation_samples: 200}
tests:
  grid: {grid: true, count: 123000} # 30 test formulas a cell
evaluate: {renamings: 10, renamed: 30, spread: 0}
models:
  alpha-renaming: {embedding: alpha-renaming, symbols: 10, published: {grid: 82.71}}
  dual-part: {embedding: dual-part, published: {grid: 90.76}}
  dual-part with our additions:
    {embedding: dual-part, symbol_heads: true, draw_per_sample: true, random_method: orthogonal, random_width: 14}

scales:
  large: # needs a GPU
    data: {count: 1000000, timeout: 10}
    train: {width: 128, heads: 8, feed_forward: 512, batch_size: 768, steps: 52100}
