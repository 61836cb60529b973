# The first of three stages of `ltl-transformer`; docs/reference/shipped-models.md has its card.
data: data/ltl-hard
architecture: drafting
steps: 17500
mix: |
  1
  1.5 --operators all
  2   --hard
  3   --operators all --hard --size 10..45
  1   --patterns --hard
  0.5 --trace-length 2..8
