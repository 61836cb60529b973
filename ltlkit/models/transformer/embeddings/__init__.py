"""Token embeddings whose vocabulary can grow after training.

Each value of `settings.Embedding` has a module of its name here, with a function `build`.
"""

from importlib import import_module

from ltlkit.config.settings import TransformerSettings
from ltlkit.models.transformer.embeddings.base import Table


def new_table(settings: TransformerSettings, ordinary: int, symbols: int) -> Table:
    module = import_module(f"{__name__}.{settings.embedding.name.lower()}")
    table: Table = module.build(settings, ordinary, symbols)
    return table
