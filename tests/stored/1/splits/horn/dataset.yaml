format_version: 1
task: horn
seed: 0
settings:
  count: 40
  aps: '20'
  size: '1'
  seed: 0
  operators: null
  labels: shortest
  perturbed: false
  source: null
  timeout: 10.0
  effort: null
  hard: false
  grid: false
  wide: false
  patterns: false
  cnf: false
  depth: '1'
  skip_symbols: 0
  context: 512
  audit: '5'
  shard: null
generator_version: 1
split_rule: 1
counts:
  train: 32
  val: 4
  test: 4
unsatisfiable: 0
timed_out: 0
past_budget: 0
rejected:
  unsatisfiable: 0
  easy: 0
audit:
  by: pysat
  labels: 5
  rejections: 0
  timed_out: 0
bytes:
  train: 1665
  val: 202
  test: 203
