# The LTL model of arXiv 2410.17161, as its authors' code trains it; this needs a GPU.
# docs/guides/reproduce-the-paper.md lists what still differs.
# Its data: ltlkit generate ltl --count 1000000 --labels spot --out data/ltl
data: data/ltl
width: 128
heads: 8
feed_forward: 1024
encoder_layers: 8
decoder_layers: 8
batch_size: 768
steps: 52100 # 50 epochs of 800,000 samples

random_width: 5
random_method: hypercube
tree_context: false
dropout: 0.1
mask_special_tokens: true
rotary_cross_attention: true
length_penalty: 1
optimizer: adamw
learning_rate: 0.001
beta2: 0.95
weight_decay: 0.1
warm_up_steps: 1000
schedule: cosine
