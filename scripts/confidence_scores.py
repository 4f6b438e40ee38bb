"""Print how well a pipeline's confidences fit a gold file, from gold words and sentences.

python scripts/confidence_scores.py PIPELINE GOLD.conllu
"""

import sys

import numpy as np
from scipy.stats import mannwhitneyu

from spacy_dynoracle.pipeline.loading import load_pipeline
from spacy_dynoracle.treebank.corpus import Corpus

BINS = 15


def report(name: str, pairs: list[tuple[float, bool]]) -> None:
    confidence, correct = np.array(pairs).T
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    calibration_error = np.abs(np.bincount(bins, confidence - correct)).sum() / len(pairs)
    right, wrong = confidence[correct == 1], confidence[correct == 0]
    auroc = mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))
    print(f"{name}: calibration error {calibration_error:.3f}, AUROC {auroc:.3f}")


def main(pipeline: str, gold_file: str) -> None:
    nlp = load_pipeline(pipeline)
    corpus = Corpus(gold_file, sentences_per_doc=1, gold_words=True, gold_sentences=True)
    tags, arcs = [], []
    for example in corpus(nlp):
        for token, gold in zip(nlp(example.predicted), example.reference, strict=True):
            tag, gold_tag = ((each.pos, each.tag, each.morph) for each in (token, gold))
            arc, gold_arc = ((each.head.i, each.dep) for each in (token, gold))
            tags.append((token._.tag_confidence, tag == gold_tag))
            arcs.append((token._.dep_confidence, arc == gold_arc))
    report("tags", tags)
    report("arcs", arcs)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
