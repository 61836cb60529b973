# The shipped model `prop-transformer`; docs/reference/shipped-models.md has its card.
data: data/prop-hard
architecture: drafting
steps: 36000
mix: |
  1   --size 3..20
  1.5
  2   --hard
  2   --operators all --hard --size 10..50
  3   --templates examples/curriculum/constraints.ltl --size 7..50
  0.5 --cnf --aps 5 --size 30..160
