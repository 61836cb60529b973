format_version: 1
task: ltl
seed: 0
settings:
  count: 20
  aps: '5'
  size: 1..35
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
  scale: '3'
  family: philosophers
  depth: 1..3
  skip_symbols: 0
  context: 512
  audit: '5'
  shard: null
generator_version: 1
split_rule: 1
counts:
  train: 16
  val: 2
  test: 2
unsatisfiable: 0
timed_out: 0
past_budget: 0
rejected:
  unsatisfiable: 0
  easy: 0
audit:
  by: builtin
  labels: 5
  rejections: 0
  timed_out: 0
bytes:
  train: 7156
  val: 894
  test: 890
