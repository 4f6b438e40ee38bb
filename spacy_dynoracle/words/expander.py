"""The forms of the words in a multiword token: "de" and "le" from the pieces "d" and "u"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from zlib import crc32

from ..treebank.multiword import Multiword, share_out
from .rewriter import Rewrite, Rewriter, fold

# Parts the words for which a single piece stands. CoNLL-U allows no tab in a form.
SEPARATOR = "\t"


def learn_expansions(multiwords: Sequence[Multiword]) -> Rewriter:
    counts: Counter[Rewrite] = Counter()
    for _, _, surface, forms in multiwords:
        pieces = share_out(surface, forms)
        last = len(pieces) - 1
        results = [*forms[:last], SEPARATOR.join(forms[last:])]
        for piece, contexts, result in zip(pieces, _contexts(pieces), results, strict=True):
            counts[Rewrite(piece, *contexts, result)] += 1
    return Rewriter(counts if any(each.text != each.result for each in counts) else None)


def expand(rewriter: Rewriter, pieces: list[str]) -> list[str]:
    """A form for each piece, and further ones only if every piece is a single character."""
    if not rewriter.rules:
        return pieces
    results = [
        rewriter(piece, *contexts).split(SEPARATOR)
        for piece, contexts in zip(pieces, _contexts(pieces), strict=True)
    ]
    forms = [result[0] or piece for result, piece in zip(results, pieces, strict=True)]
    return forms + results[-1][1:] if len("".join(pieces)) == len(pieces) else forms


def _contexts(pieces: list[str]) -> Iterator[tuple[int, int]]:
    """For each piece, hashes of how its neighbours adjoin it and of the neighbours whole."""
    padded = ["", *map(fold, pieces), ""]
    for before, after in zip(padded, padded[2:], strict=False):
        yield crc32(f"{bool(before)} {after[:1]}".encode()), crc32(f"{before}\t{after}".encode())
