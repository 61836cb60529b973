task: prop
data: {count: 40, size: 5..9, audit: 5}
train: {steps: 3, width: 8, feed_forward: 8, batch_size: 4, validation_samples: 2}
evaluate: {renamings: 0, loops: 8}
models:
  small:
