import random
from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from pypdf import PdfReader

from evenhand import EvenhandError, claims
from evenhand.claims.networks.figures.bars import draw_stances, draw_timeline
from evenhand.claims.networks.figures.graph import draw_graph
from evenhand.claims.networks.figures.sheet import FONT_SIZE
from evenhand.claims.networks.layout import lay_out
from evenhand.report.drawing import drawing
from tests.claims.networks.debates import TOWN, article, two_camps


def text_of(path):
    return " ".join(each.text for each in ElementTree.parse(path).iterfind(".//{*}text"))


def test_each_format_holds_text_and_repeats_to_the_byte(tmp_path):
    odd = "$5 & <b>\x07 _up_$"
    corpus = [*TOWN, article("e", "2020-03-04", (odd, "tolls", 1), (None, "tolls", 1))]
    for name in "a.pdf", "b.pdf", "a.svg", "b.svg", "a.png":
        claims.network(corpus, stance="subtract", resamples=0).save(tmp_path / name)
    for format in "pdf", "svg":
        assert (tmp_path / f"a.{format}").read_bytes() == (tmp_path / f"b.{format}").read_bytes()
    for text in text_of(tmp_path / "a.svg"), PdfReader(tmp_path / "a.pdf").pages[0].extract_text():
        for said in (
            "$5 & <b> _up_$",
            "6 January 2020 to 4 March 2020",
            "1 with no actor",
            "Against",
        ):
            assert said in text
    assert Image.open(tmp_path / "a.png").width == round(510 / 72 * 300)


def test_no_label_covers_anything_and_every_concept_has_one():
    chance = random.Random(0)
    concepts = [f"concept {n} " + "with many words " * (n % 5) for n in range(30)]
    said = [(f"Actor {chance.randrange(150)}", chance.choice(concepts), 1) for _ in range(400)]
    network = claims.network([article("a", None, *said)])
    selection, coalitions = network._selection, network.coalitions
    with drawing(FONT_SIZE):
        figure = draw_graph(selection, lay_out(selection, coalitions), coalitions).figure
        renderer, (axes,) = FigureCanvasAgg(figure).get_renderer(), figure.axes
        parts = [*axes.texts, *axes.lines, *figure.texts, *figure.legends]
        boxes = [each.get_window_extent(renderer) for each in parts]
    assert len(axes.lines) == len(network.matrix.rows) + 30
    assert {" ".join(t.get_text().split()) for t in axes.texts} >= {c.strip() for c in concepts}
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_coalitions_differ_in_shape_and_conflict_is_dashed():
    network = claims.network(two_camps(), type="onemode", stance="subtract", resamples=0)
    selection, coalitions = network._selection, network.coalitions
    figure = draw_graph(selection, lay_out(selection, coalitions), coalitions).figure
    shapes = [line.get_marker() for line in figure.axes[0].lines]
    assert len(set(shapes[:4])) == len(set(shapes[4:])) == 1 < len(set(shapes))
    dashed = [bool(dashes) for _, dashes in figure.axes[0].collections[0].get_linestyles()]
    assert (len(dashed), sum(dashed)) == (28, 16)


def test_bars_are_as_long_as_the_statements_are_many():
    (axes,) = draw_stances(claims.network(TOWN)._selection).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["buses", "tolls"]
    assert [bar.get_width() for bar in axes.patches] == [4, 1, -1, -3]


def test_a_stray_date_does_not_squeeze_the_timeline():
    stray = article("e", "2041-09-07", ("Bo", "tolls", 1))
    figure = draw_timeline(claims.network([*TOWN, stray])._selection)
    supporting, opposing = ([bar.get_height() for bar in own] for own in figure.axes[0].containers)
    # 6 January to 3 March are 58 days. Three steps stand for the silence.
    assert supporting == [1, 2, *[0] * 54, 2, 0, 0, 0, 0, 1]
    assert opposing == [1, 1, *[0] * 54, 0, 2, 0, 0, 0, 0]
    assert figure.axes[0].get_xticklabels()[-1].get_text() == "7 Sep\n2041"


@pytest.mark.parametrize("figure", ["network", "stances", "timeline"])
def test_a_single_statement_can_be_drawn(tmp_path, figure):
    corpus = [article("a", "2020-01-06", ("Ada", "buses", None))]
    claims.network(corpus, type="onemode").save(tmp_path / "a.svg", figure=figure)
    assert "6 January 2020: 1 statement" in text_of(tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("name", "figure", "cause"),
    [
        ("a.csv", "stances", "ends in .pdf"),
        ("a.svg", "pie", "not 'pie'"),
        ("a.svg", "timeline", "date"),
    ],
)
def test_a_figure_that_cannot_be_made_leaves_no_file(tmp_path, name, figure, cause):
    with pytest.raises(EvenhandError, match=cause):
        claims.network(two_camps(2)).save(tmp_path / name, figure=figure)
    assert not list(tmp_path.iterdir())
