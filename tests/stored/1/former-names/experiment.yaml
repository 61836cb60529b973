task: prop
data: {count: 40, size: 5..9, audit: 5, timeout: 10}
evaluate: {renamings: 0, loops: 8, draws: 1}
models:
  tuned: {init: prop-paper, steps: 1, batch_size: 4, validation_samples: 0}
  paper: {steps: 1, batch_size: 4, width: 8, heads: 1, random_width: 4, validation_samples: 0}
