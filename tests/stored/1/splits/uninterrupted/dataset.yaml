format_version: 1
task: prop
seed: 0
settings:
  count: 100
  aps: '5'
  size: 10..12
  seed: 0
  operators: null
  labels: shortest
  perturbed: false
  source: null
  timeout: 10.0
  effort: null
  hard: true
  grid: false
  wide: false
  patterns: false
  cnf: false
  depth: 1..3
  skip_symbols: 0
  context: 512
  audit: '5'
  shard: null
generator_version: 1
split_rule: 1
counts:
  train: 80
  val: 10
  test: 10
unsatisfiable: 0
timed_out: 0
past_budget: 0
rejected:
  unsatisfiable: 179
  easy: 4293
audit:
  by: pysat
  labels: 5
  rejections: 5
  timed_out: 0
bytes:
  train: 1781
  val: 228
  test: 230
