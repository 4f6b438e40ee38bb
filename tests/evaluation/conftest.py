import copy
import io
import random

import pytest

from spacy_dynoracle.treebank import MultiwordToken, Sentence, Word, format_sentence, read_treebank


@pytest.fixture(scope="session")
def gold(sample_dir):
    return list(read_treebank(sample_dir / "en_sample-ud-dev.conllu"))


@pytest.fixture(scope="session")
def make_sentence():
    """`make_sentence("I/2/nsubj ran/0/root")`; a head may be `_`, and a fourth part is the UPOS."""

    def make_sentence(description):
        words = []
        for id_, item in enumerate(description.split(), 1):
            form, head, deprel, upos = [*item.split("/"), "X"][:4]
            head = None if head == "_" else int(head)
            words.append(Word(id_, form, upos=upos, head=head, deprel=deprel))
        return Sentence(words)

    return make_sentence


@pytest.fixture(scope="session")
def official():
    """The scores that udtools gives to two lists of sentences."""
    udeval = pytest.importorskip("udtools.udeval")

    def load(sentences):
        text = io.StringIO("".join(map(format_sentence, sentences)))
        return udeval.load_conllu(text, "-", {"multiple_roots_okay": True})

    return lambda gold, system: udeval.evaluate(load(gold), load(system))


@pytest.fixture(scope="session")
def perturb():
    """`perturb(sentences, seed, rate)`: the same text with errors of every kind."""

    def perturb(sentences, seed, rate=0.1, resegment=True):
        rng = random.Random(seed)
        sentences = copy.deepcopy(sentences)
        if resegment:
            sentences = _resegment(sentences, rng, rate)
        everything = [word for sentence in sentences for word in sentence.words]
        for sentence in sentences:
            for word in sentence.words:
                word.deps = "_"
                for column in ("lemma", "upos", "xpos", "feats", "deprel"):
                    if rng.random() < rate:
                        setattr(word, column, getattr(rng.choice(everything), column))
                if word.head and rng.random() < rate:
                    _reattach(word, sentence.words, rng)
        return sentences

    return perturb


def _reattach(word, words, rng):
    ancestor = candidate = rng.choice(words)
    while ancestor.head and ancestor is not word:
        ancestor = words[ancestor.head - 1]
    if ancestor is not word:
        word.head = candidate.id


def _resegment(sentences, rng, rate):
    """Split, merge, fuse and unfuse tokens and move sentence ends; surviving arcs are kept."""
    groups, heads = [[]], {}
    for sentence in sentences:
        heads |= {id(w): sentence.words[w.head - 1] for w in sentence.words if w.head}
        for token in sentence.tokens():
            fused = isinstance(token, MultiwordToken)
            words = sentence.words[token.first - 1 : token.last] if fused else [token]
            _add_token(groups[-1], token.form, words, rng, rate)
            if rng.random() < rate / 10:
                groups.append([])
        if rng.random() > rate:
            groups.append([])
    return [_build_sentence(group, heads) for group in groups if group]


def _add_token(tokens, surface, words, rng, rate):
    def word_like(form):
        return Word(0, form, upos=words[0].upos, deprel=words[0].deprel)

    change = rng.randrange(5) if rng.random() < rate * len(words) else None
    cut = rng.randrange(len(surface))
    left, right = surface[:cut].strip(), surface[cut:].strip()
    if change == 0 and left and right:
        tokens += [(left, [word_like(left)]), (right, [word_like(right)])]
    elif change in (1, 2) and tokens:
        before, earlier = tokens.pop()
        joined = before + surface
        tokens.append((joined, earlier + words if change == 1 else [word_like(joined)]))
    elif change == 3 and left and right:
        tokens += [(left, [word_like(left)]), (right, [word_like(right.upper()), *words])]
    elif change == 4:
        tokens.append(
            (surface, [word_like(surface)] if len(words) > 1 else [*words, word_like("a")])
        )
    else:
        tokens.append((surface, words))


def _build_sentence(tokens, heads):
    sentence = Sentence()
    for surface, words in tokens:
        if len(words) > 1:
            first = len(sentence.words) + 1
            sentence.multiword_tokens.append(MultiwordToken(first, first + len(words) - 1, surface))
        sentence.words += words
    ids = {id(word): number for number, word in enumerate(sentence.words, 1)}
    for word in sentence.words:
        word.id, word.head = ids[id(word)], ids.get(id(heads.get(id(word))), 0)
    return sentence
