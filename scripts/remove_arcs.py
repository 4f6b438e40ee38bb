"""Copy a treebank with each word's HEAD and DEPREL removed with a probability of one half.

python scripts/remove_arcs.py INPUT.conllu OUTPUT.conllu
"""

import random
import sys
from collections.abc import Iterator

from spacy_dynoracle.treebank import Sentence, read_treebank, write_treebank


def thinned(path: str) -> Iterator[Sentence]:
    generator = random.Random(0)
    for sentence in read_treebank(path):
        for word in sentence.words:
            word.deps = "_"
            if generator.random() < 0.5:
                word.head, word.deprel = None, "_"
        yield sentence


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_treebank(thinned(sys.argv[1]), sys.argv[2])
