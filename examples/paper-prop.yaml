# The propositional model of arXiv 2410.17161 at its published size; this needs a GPU.
# Its data: ltlkit generate prop --count 1000000 --labels spot --out data/prop
data: data/prop
width: 132
heads: 6
feed_forward: 512
encoder_layers: 6
decoder_layers: 6
tree_context: false

# The rest follows paper-ltl.yaml.
random_width: 5
batch_size: 768
steps: 52100
optimizer: adamw
learning_rate: 0.001
