"""Make the shipped English pipeline from a distilled student.

    python scripts/export_english.py STUDENT assets/en_dynoracle_ewt

A trained pipeline remembers every string that it has met, and where its data lay. The export has
the same weights and labels, and neither of those.
"""

import argparse
from pathlib import Path

import spacy

from spacy_dynoracle.experiments.distillation.mixture import ROUNDS_KEY, WORDS_KEY
from spacy_dynoracle.experiments.distillation.student import RUN_KEY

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("student", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    # The components put their labels back into the empty vocabulary.
    nlp = spacy.load(arguments.student, exclude=["vocab"])
    nlp.config["paths"].update(train=None, dev=None)
    nlp.config["corpora"]["train"]["labelled"] = "labelled"
    for key in (ROUNDS_KEY, WORDS_KEY, RUN_KEY):
        nlp.meta.pop(key, None)
    nlp.meta.update(META)
    nlp.to_disk(arguments.output)


if __name__ == "__main__":
    main()
