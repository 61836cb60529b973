"""Load a dataset folder with DeepLTL's own classes, and print how many samples they give.

    PYTHONPATH=DEEPLTL python benchmarks/peers/deepltl_reader.py ltl|prop DIR

It needs TensorFlow, as DeepLTL does.
"""

import sys
from pathlib import Path

from deepltl.data import datasets
from deepltl.data.vocabulary import LTLVocabulary, TraceVocabulary

logic, folder = sys.argv[1], Path(sys.argv[2])
symbols = (list("abcde"), ["0", "1"])
if logic == "ltl":
    words = LTLVocabulary(*symbols, list("UX!&")), TraceVocabulary(*symbols, list("&|!"))
    dataset = datasets.LTLTracesDataset(folder.name, *words, data_dir=str(folder.parent))
else:
    operators = ["!", "&", "|", "<->", "xor"]
    words = LTLVocabulary(*symbols, operators), TraceVocabulary(*symbols, [], special=[])
    dataset = datasets.BooleanSatDataset(folder.name, str(folder.parent), *words)
print(sum(1 for split in dataset.get_dataset().values() for _ in split))
