title: Dual-part against alpha-renaming, on Spot's labels
about: >
  The paper's claim, at a million samples and three seeds. Every model learns from at most 5
  propositions and size 35, and is tested up to 10 and 50. Making the data needs Spot.
task: ltl
seeds: 3
data: {count: 1000000, labels: spot}
train: {steps: 15625, report_seconds: 120, validation_samples: 200}
tests:
  grid: {grid: true, count: 123000} # 30 test formulas a cell
evaluate: {renamings: 20, renamed: 30, spread: 200}
models:
  alpha-renaming: {embedding: alpha-renaming, symbols: 10, published: {grid: 82.71}}
  dual-part: {embedding: dual-part, published: {grid: 90.76}}
  dual-part with symbol heads:
    {embedding: dual-part, symbol_heads: true, random_method: orthogonal, random_width: 14}

scales:
  large: # needs a GPU
    train: {width: 128, heads: 8, feed_forward: 512, batch_size: 768, steps: 52100}
