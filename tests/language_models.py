"""Tiny random language models, which are built on the spot so that no test needs a network."""

import torch

WORDS = [f"w{index}" for index in range(40)]
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }} </s> {% endfor %}"


def tiny_network(architecture, vocabulary=46, **settings):
    import transformers

    torch.manual_seed(0)
    settings |= {"vocab_size": vocabulary, "bos_token_id": 1, "eos_token_id": 1, "pad_token_id": 0}
    if architecture == "t5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = transformers.T5Config(decoder_start_token_id=0, **sizes, **settings)
        return transformers.T5ForConditionalGeneration(config).eval()
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    if architecture != "gpt2":
        sizes |= {"intermediate_size": 16, "num_key_value_heads": 1, "head_dim": 8}
    config = transformers.AutoConfig.for_model(
        architecture, initializer_range=1.0, **sizes, **settings
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def save_with_tokenizer(network, words, folder, chat_template=None):
    """Save a network with a tokenizer of three special tokens and then `words`."""
    import tokenizers
    import transformers

    tokens = ["<pad>", "</s>", "<unk>", *words]
    levels = tokenizers.models.WordLevel({token: i for i, token in enumerate(tokens)}, "<unk>")
    splitter = tokenizers.Tokenizer(levels)
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, **specials)
    tokenizer.chat_template = chat_template
    for part in (network, tokenizer):
        part.save_pretrained(folder)
    return folder
