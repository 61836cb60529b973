title: The grid on finite traces
about: >
  Both architectures train on LTLf formulas with at most 5 propositions and size 35, and are tested
  on up to 10 and 50.
task: ltlf
data: {count: 200000}
train: {batch_size: 64, steps: 2500, report_seconds: 60, validation_samples: 200}
tests:
  grid: {grid: true, count: 82000} # 20 test formulas a cell
evaluate: {renamings: 10, renamed: 30, spread: 0}
models:
  dual-part with our additions:
    {embedding: dual-part, symbol_heads: true, draw_per_sample: true, random_method: orthogonal, random_width: 14}
  looped: # a step costs more, so it gets fewer
    {architecture: looped, width: 32, feed_forward: 96, learning_rate: 0.01, weight_decay: 0.02, steps: 1000}

scales:
  large: # needs a GPU
    seeds: 3
    data: {count: 1000000}
    train: {width: 128, heads: 8, feed_forward: 512, batch_size: 768, steps: 52100}
