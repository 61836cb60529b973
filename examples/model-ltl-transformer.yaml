# The last stage of `ltl-transformer`; docs/reference/shipped-models.md has its card.
data: data/ltl-hard
init: runs/ltl-transformer-2
steps: 19000
batch_size: 56
learning_rate: 0.0025
mix: |
  2.5
  1.5 --operators all
  3   --hard
  1.5 --operators all --hard --size 8..30
  0.7 --patterns --hard
  0.5 --templates examples/curriculum/rules.ltl --hard --size 25..120
  0.9 --templates examples/curriculum/modes.ltl --hard --size 50..150
  0.5 --templates examples/curriculum/constraints.ltl --size 7..50
  0.1 --trace-length 2..6
