"""Collect the raw text that the English pipeline is distilled on, from NLTK's corpora.

    python scripts/english_text.py NLTK_DATA/corpora OUTPUT.txt DEV.conllu TEST.conllu

Only corpora whose terms allow sharing a model are read; the pipeline's card lists them. A source
document that shares a run of nine words with the given treebank files is left out whole.
"""

import argparse
import html
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from spacy_dynoracle.files import write_text
from spacy_dynoracle.treebank import read_treebank

Document = list[str]  # sentences

# Shorter runs, like "let me know if you have any questions", recur in unrelated texts.
SHARED_WORDS = 9
SENTENCES_PER_PARAGRAPH = 8

# Most of the corpora come tokenized; the student has to see ordinary spacing.
DETOKENIZE = [
    (r"`+|''", '"'),
    (r'(?<!\S)" ([^"]*?) ?"', r'"\1"'),
    (r'^" | "$', '"'),
    (r"(?<!\S)' ([^']*?) '(?!\S)", r"'\1'"),
    (r"(?<=\w) ?’ (?=(?:s|t|m|d|re|ve|ll)\b)", "’"),
    (r" ((?i:n['’]t|['’](?:s|m|d|re|ve|ll)))\b", r"\1"),
    (r"\b(gon|wan|got) (?=(?:na|ta)\b)", r"\1"),
    (r" ([.,;:!?%)\]”]+|['’])(?=[ \"']|$)", r"\1"),
    (r"([(\[$“£#]) ", r"\1"),
    (r"(?<=\w) ([-/]) (?=\w)", r"\1"),
]


def detokenize(sentence: str) -> str:
    for pattern, replacement in DETOKENIZE:
        sentence = re.sub(pattern, replacement, sentence)
    return sentence


def recase(sentence: str) -> str:
    """Give lower-cased text the capitals that a rule can tell."""
    return re.sub(r"^\w|\bi\b", lambda match: match[0].upper(), sentence)


def lines(path: Path) -> list[str]:
    """The lines of a file, but for those that are not valid UTF-8."""
    text = path.read_text(encoding="utf-8", errors="replace")
    return [" ".join(line.split()) for line in text.splitlines() if "\ufffd" not in line]


def masc(corpora: Path) -> Iterator[Document]:
    for path in sorted(corpora.glob("masc_tagged/*/*.txt")):
        untagged = (re.sub(r"_[^_ ]*(?= |$)", "", line) for line in lines(path))
        document = [detokenize(line) for line in untagged]
        # The numbered files are from the Enron archive, as is the mail in English-EWT.
        if not (path.stem.isdigit() or any("enron" in line.lower() for line in document)):
            yield document


def product_reviews(corpora: Path) -> Iterator[Document]:
    for path in sorted(corpora.glob("product_reviews_[12]/*.txt")):
        if path.name != "README.txt":
            yield [detokenize(line.partition("##")[2].strip()) for line in lines(path)]


def comparisons(corpora: Path) -> Iterator[Document]:
    # The lower-cased part repeats the product reviews; "1_" marks a line of annotation.
    found = lines(corpora / "comparative_sentences/labeledSentences.txt")
    yield [detokenize(s) for s in found if s != s.lower() and not re.search(r"\d_|^[*<]", s)]


def pros_and_cons(corpora: Path) -> Iterator[Document]:
    for path in sorted(corpora.glob("pros_cons/Integrated*.txt")):
        yield [html.unescape(re.sub(r"</?(Pros|Cons)>", "", line)) for line in lines(path)]


def movie_reviews(corpora: Path) -> Iterator[Document]:
    for path in sorted(corpora.glob("movie_reviews/*/*.txt")):
        yield [recase(detokenize(line)) for line in lines(path)]


def speeches(corpora: Path) -> Iterator[Document]:
    for path in sorted(corpora.glob("state_union/[12]*.txt")):
        if path.name >= "1975":
            text = " ".join(lines(path)).replace("(Applause.)", "")
            yield re.split(r"(?<=[a-z][.?!]) +(?=[A-Z])", text)


def framenet(corpora: Path) -> Iterator[Document]:
    # A few examples for each of many words teach more than many for a few.
    for path in sorted(corpora.glob("framenet_v17/lu/*.xml")):
        examples = re.findall(r"<text>(.*?)</text>", path.read_text(encoding="utf-8"))
        yield [detokenize(html.unescape(s).strip()) for s in examples[:: len(examples) // 3 + 1]]


# How many words to take from each, at most.
SOURCES = {
    masc: 450_000,
    product_reviews: 130_000,
    comparisons: 50_000,
    pros_and_cons: 70_000,
    movie_reviews: 150_000,
    speeches: 60_000,
    framenet: 350_000,
}


def letters(sentence: str) -> str:
    return re.sub(r"\W", "", sentence.lower())


def runs(sentences: list[str]) -> Iterator[tuple[str, ...]]:
    for sentence in sentences:
        words = re.findall(r"\w+", sentence.lower())
        yield from zip(*(words[i:] for i in range(SHARED_WORDS)), strict=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="the corpora folder of nltk_data, unzipped")
    parser.add_argument("output", type=Path)
    parser.add_argument("held_out", type=Path, nargs="+", help="treebank files to stay clear of")
    arguments = parser.parse_args()
    held_out = [s.text for path in arguments.held_out for s in read_treebank(path)]
    held_out_runs = set(runs(held_out))
    seen = {"", *map(letters, held_out)}
    shuffler = random.Random(0)
    chosen = []
    for source, budget in SOURCES.items():
        paragraphs, overlapping = [], 0
        for document in source(arguments.corpora):
            if not held_out_runs.isdisjoint(runs(document)):
                overlapping += 1
                continue
            fresh = {letters(s): s for s in document if letters(s) not in seen}
            seen.update(fresh)
            sentences = list(fresh.values())
            for start in range(0, len(sentences), SENTENCES_PER_PARAGRAPH):
                paragraphs.append(" ".join(sentences[start : start + SENTENCES_PER_PARAGRAPH]))
        if not paragraphs:
            sys.exit(f"{arguments.corpora}: found no text for {source.__name__}")
        shuffler.shuffle(paragraphs)
        words = 0
        while paragraphs and words < budget:
            chosen.append(paragraphs.pop())
            words += len(chosen[-1].split())
        print(f"{source.__name__}: {words} words; {overlapping} overlapping documents left out")
    shuffler.shuffle(chosen)
    write_text((f"{paragraph}\n\n" for paragraph in chosen), arguments.output)


if __name__ == "__main__":
    main()
