"""The one place that chooses between torch and the compiled CPU kernels in `compiled/`.

A network is complete without them. They give the same results, up to rounding, in less time.
"""

from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.base import TokenNetwork
from ltlkit.models.transformer.compiled.causal_attention import causal_attention
from ltlkit.models.transformer.compiled.modules import CompiledDecoder, CompiledEncoder, on_cpu
from ltlkit.models.transformer.compiled.search import compiled_search
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.models.transformer.other_papers.decoder_only import ConvolvedAttention


def use_kernels(network: TokenNetwork) -> None:
    """Swap compiled parts into a network, wherever its sizes and settings allow.

    Parameters keep their names and their order. Each part falls back on torch for a call that it
    cannot serve, such as one on a GPU or in bf16.
    """
    for module in network.modules():
        if isinstance(module, ConvolvedAttention):
            module.attend_in_training = causal_attention
    settings = network.settings
    fills_vectors = settings.head_width % LANES == settings.feed_forward % LANES == 0
    if isinstance(network, Transformer) and fills_vectors and not settings.dropout:
        network.encoder = CompiledEncoder(network.encoder)
        network.decoder = CompiledDecoder(network.decoder)
        if not network.copy_head and not settings.length_penalty:
            network.fast_search = compiled_search


def runs_compiled(network: TokenNetwork) -> bool:
    """Tell whether the network's layers would train as compiled code, on its present device."""
    return isinstance(network.decoder, CompiledDecoder) and on_cpu(network)
