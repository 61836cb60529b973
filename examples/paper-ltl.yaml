# The LTL model of arXiv 2410.17161 at its published size and budget; this needs a GPU.
# Its data: ltlkit generate ltl --count 1000000 --labels spot --out data/ltl
data: data/ltl
width: 128
heads: 8
feed_forward: 1024
encoder_layers: 8
decoder_layers: 8
random_width: 5
random_method: hypercube
tree_context: false
batch_size: 768
steps: 52100 # 50 epochs of 800,000 samples

# These two are our choice.
optimizer: adamw
learning_rate: 0.001
