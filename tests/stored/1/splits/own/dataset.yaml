format_version: 1
task: ltl
seed: 0
settings:
  count: 10000
  aps: '5'
  size: 1..35
  seed: 0
  operators: null
  labels: shortest
  perturbed: false
  source: own.ltl
  timeout: 10.0
  effort: null
  hard: false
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
source_digest: 9154e23c86db5a35a16f8601aa87fb61
counts:
  train: 21
  val: 1
  test: 2
unsatisfiable: 0
timed_out: 0
past_budget: 0
rejected:
  unsatisfiable: 0
  easy: 0
audit:
  by: spot
  labels: 5
  rejections: 0
  timed_out: 0
bytes:
  train: 525
  val: 25
  test: 50
