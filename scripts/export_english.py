"""Make the shipped English pipeline from a distilled student.

    python scripts/export_english.py STUDENT TRAIN.conllu assets/en_dynoracle_ewt

A trained pipeline remembers every string that it has met, and where its data lay. The export has
the same weights and labels, and neither of those; nor do its lemma rules spell out names.
"""

import argparse
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_dynoracle.experiments.distillation.mixture import ROUNDS_KEY, WORDS_KEY
from spacy_dynoracle.experiments.distillation.student import RUN_KEY
from spacy_dynoracle.treebank import read_treebank
from spacy_dynoracle.treebank.corpus import Corpus

META = {
    "name": "dynoracle_ewt",
    "version": "0.1.0",
    "description": "English tokenizer, tagger, lemmatizer and parser for Universal Dependencies",
    "license": "CC BY-SA 4.0",
    "sources": [
        {
            "name": "UD English-EWT 2.16",
            "url": "https://github.com/UniversalDependencies/UD_English-EWT",
            "license": "CC BY-SA 4.0",
        },
        {
            "name": "Model-labelled text from the NLTK corpora that README.md credits",
            "url": "https://www.nltk.org/nltk_data/",
        },
    ],
}


def relearn_lemmas(nlp: Language, train: Path) -> None:
    """The lemma of a wrongly split word holds its other parts: in EWT, people's mail addresses."""
    sentences = list(read_treebank(train))
    for sentence in sentences:
        for word in sentence.words:
            if word.head and word.deprel == "goeswith":
                sentence.words[word.head - 1].lemma = "_"
    # A vocabulary of their own keeps the treebank's words out of the pipeline's.
    examples = list(Corpus(sentences, gold_words=True)(spacy.blank("en")))
    nlp.get_pipe("lemmatizer").initialize(lambda: examples)  # type: ignore[attr-defined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("student", type=Path)
    parser.add_argument("train", type=Path, help="the student's gold treebank")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    # The components put their labels back into the empty vocabulary.
    nlp = spacy.load(arguments.student, exclude=["vocab"])
    relearn_lemmas(nlp, arguments.train)
    nlp.config["paths"].update(train=None, dev=None)
    nlp.config["corpora"]["train"]["labelled"] = "labelled"
    for key in (ROUNDS_KEY, WORDS_KEY, RUN_KEY):
        nlp.meta.pop(key, None)
    nlp.meta.update(META)
    nlp.to_disk(arguments.output)


if __name__ == "__main__":
    main()
