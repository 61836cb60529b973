# The second stage of `ltl-transformer`; docs/reference/shipped-models.md has its card.
data: data/ltl-hard
init: runs/ltl-transformer-1
steps: 41000
batch_size: 56
mix: |
  1.5
  1.5 --operators all
  3   --hard
  2   --operators all --hard --size 8..30
  0.7 --patterns --hard
  1.2 --templates examples/curriculum/rules.ltl --hard --size 25..120
  0.2 --trace-length 2..6
  0.7 --templates examples/curriculum/constraints.ltl --size 7..50
