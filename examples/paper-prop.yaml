# The propositional model of arXiv 2410.17161, as its authors' code trains it; this needs a GPU.
# docs/guides/reproduce-the-paper.md lists what still differs.
# Its data: ltlkit generate prop --count 1000000 --labels spot --out data/prop
data: data/prop
width: 132
heads: 6
feed_forward: 512
encoder_layers: 6
decoder_layers: 6
batch_size: 1024
steps: 50048 # 64 epochs of 800,000 samples

random_width: 20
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
