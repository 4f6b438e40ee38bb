from html.parser import HTMLParser

from spacy_dynoracle.evaluation import evaluate
from spacy_dynoracle.evaluation.report import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.classes, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.classes.append(dict(attributes).get("class"))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_report_has_scores_plots_and_the_worst_trees(gold, perturb, tmp_path):
    evaluation = evaluate(gold, perturb(gold, 0, 0.3))
    write_report(evaluation, tmp_path / "report.html", worst=len(gold))
    page = Page(tmp_path / "report.html")
    las = evaluation.score("LAS")
    assert f"{100 * las.f1:.2f}" in page.texts
    assert page.classes.count("plot") == 3
    missed = [int(text.split()[2]) for text in page.texts if text.endswith("arcs missed")]
    assert missed == sorted(missed, reverse=True)
    assert sum(missed) == las.gold - las.gold_correct
    assert page.classes.count("trees") == len(missed)
    assert "word unaligned" in page.classes


def test_only_wrong_arcs_are_marked_and_text_stays_text(make_sentence, tmp_path):
    markup = "<script>$x_{$&"
    gold = make_sentence(f"{markup}/2/{markup}/{markup} b/0/root c/2/obj")
    gold.comments.append(f"# sent_id = {markup}")
    system = make_sentence(f"{markup}/3/{markup} b/0/root c/2/obj")
    write_report(evaluate([gold], [system]), tmp_path / "report.html", title=markup)
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert markup in page.texts
    assert (page.classes.count("arc wrong"), page.classes.count("arc")) == (2, 4)
