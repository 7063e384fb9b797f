"""The page, used in a real browser."""

from itertools import combinations, product
from math import dist
from xml.etree import ElementTree

import pytest

from evenhand import claims
from evenhand.claims.schema import Coding
from tests.claims.networks.debates import TOWN, article, cells, random_debate, two_camps


@pytest.fixture
def show(browser, tmp_path):
    def show(corpus, **settings):
        network = claims.network(corpus, resamples=3, **settings)
        network.save(tmp_path / "network.html", force=True)
        browser.open(tmp_path / "network.html")
        return network

    yield show
    assert browser.seen("Runtime.exceptionThrown") == []
    requests = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
    assert requests == [(tmp_path / "network.html").as_uri()]


def test_a_click_on_a_tie_shows_the_quotations_behind_it(show, browser):
    show(TOWN, type="onemode", stance="conflict")
    browser.click("#ties g", "Ada – Bo")
    assert browser.texts("#panel h2") == ["Ada and Bo"]
    assert browser.texts("blockquote p") == [
        "Bo rejects tolls in a.",
        "Ada backs buses and tolls in b.",
    ]


def test_the_slider_narrows_the_ties_and_the_quotations(show, browser):
    show(TOWN, time_window="months")
    browser.click("#ties g", "Cy – buses")
    assert browser.texts("blockquote p") == ["Cy rejects buses in b.", "Cy backs buses in c."]
    browser.drag(browser.middle_of("#slider"), browser.middle_of("#bars rect", "01 Mar"))
    assert browser.texts("#period") == ["01 Mar 2020 to 31 Mar 2020: 4 statements"]
    assert browser.texts("blockquote p") == ["Cy backs buses in c."]
    browser.click("#panel .link", "All coalitions")
    assert sorted(browser.texts("#ties title")) == [
        "Bo – buses: 1",
        "Cy – buses: 1",
        "Cy – tolls: 2",
    ]
    browser.click("#bars rect", "01 Feb")
    assert browser.texts("#ties title") == []
    browser.click("#whole")
    assert len(browser.texts("#ties title")) == 6
    browser.click("#play")
    assert browser.texts("#play") == ["Pause"]
    assert browser.texts("#period") != ["Whole period: 9 statements"]


def test_a_long_silence_is_one_step_of_the_slider(show, browser):
    stray = [article("e", "2041-09-07", ("Bo", "tolls", 1)), article("f", None, ("Bo", "tolls", 1))]
    show([*TOWN, *stray])
    assert browser.texts("#bars title") == [
        *("06 January 2020", "07 January 2020", "Between 07 January 2020 and 02 March 2020"),
        *("02 March 2020", "03 March 2020", "Between 03 March 2020 and 07 September 2041"),
        "07 September 2041",
    ]
    assert "1 statement with no date" in browser.texts("#axis")[0]
    browser.click("#bars rect", "03 March")
    assert browser.texts("#ties title") == ["Cy – tolls: 2"]


def test_long_names_are_wrapped_and_stay_in_the_picture(show, browser):
    names = [f"The committee of concerned citizens of ward {n}" for n in range(6)]
    show([article("a", None, *((name, f"x{n % 3}", 1) for n, name in enumerate(names)))])
    frame, *boxes = browser.evaluate(
        "[graph, ...byId('labels').children].map(e => e.getBoundingClientRect().toJSON())"
    )
    assert "citizens of ward 5" in browser.texts("#labels tspan")
    assert len(boxes) == 9
    browser.click("#labels text", "ward 5")
    assert browser.texts("#panel h2") == [names[5]]
    assert all(frame["left"] - 1 < box["left"] < box["right"] < frame["right"] + 1 for box in boxes)


def test_any_tie_can_be_reached_by_name(show, browser):
    model = [{"coder": "model", "kind": "predicted"}]
    show([*TOWN, article("e", None, ("Zoë", "tolls", 1), codings=model)], type="onemode")
    assert "10 statements, of which 1 unreviewed" in browser.texts("header p")[0]
    browser.click("#search")
    browser.type("zoe")
    browser.click(".entry", "Zoë")
    browser.click(".entry", "Bo")
    assert browser.texts("blockquote p") == ["Bo rejects tolls in a.", "Zoë backs tolls in e."]
    assert browser.texts("blockquote mark") == ["unreviewed"]


def test_coalitions_have_their_colours_and_members(show, browser):
    show(two_camps(), type="onemode", stance="subtract")
    nodes = browser.evaluate(
        "[...byId('nodes').children].map(e => [e.textContent[0], e.getAttribute('fill')])"
    )
    assert len({tuple(node) for node in nodes}) == len({colour for _, colour in nodes}) == 2
    assert browser.evaluate("byId('time').hidden")  # there are no dates
    browser.click(".card", "left")
    assert sorted(browser.texts(".entry span")) == [f"left {n}" for n in range(4)]
    browser.click("#nodes circle", "right 2")
    assert browser.texts("#panel h2") == ["right 2"]


def test_a_step_of_time_shows_only_what_was_said_in_it(show, browser):
    said = [("Ada", "buses", 1), ("Bo", "buses", 1), ("Cy", "buses", -1), ("Di", "buses", -1)]
    later = article("b", "2020-03-02", ("Ada", "tolls", 1))
    show([article("a", "2020-01-06", *said), later], type="onemode", stance="subtract")
    browser.click("#bars rect", "Between")
    assert browser.texts("#period")[0].endswith("nothing was said")
    browser.click("#bars rect:last-child")
    assert browser.texts(".card > span") == ["Ada", "No member spoke in this period."]
    assert browser.texts(".card > small") == ["For: tolls"]


def test_the_search_knows_initials_and_moves_to_what_it_finds(show, browser):
    names = ["T Brandl", "Uwe Brandl", "Ida Aksoy", "Weidner"]
    show([article("a", None, *((name, f"c{n % 2}", 1) for n, name in enumerate(names)))])
    for words, found in [("Tony Brandl", ["T Brandl"]), ("I. Aksoy", ["Ida Aksoy"]), ("x y", [])]:
        assert browser.evaluate(f"search({words!r}, whole).map((node) => node.name)") == found
    browser.evaluate("look(5000, 5000, 300, 200)")
    browser.click("#search")
    browser.type("weid")
    browser.press("Enter")
    assert browser.texts("#panel h2") == ["Weidner"]
    assert "Weidner" in browser.texts("#labels text")  # only what is in sight has a label


def test_the_page_saves_the_figure_of_the_period_shown(show, browser, tmp_path):
    show(TOWN, time_window="months").save(tmp_path / "figure.svg")
    assert browser.evaluate("pictureOf(view)") == (tmp_path / "figure.svg").read_text("utf-8")
    browser.click("#bars rect", "01 Mar")
    picture = ElementTree.fromstring(browser.evaluate("pictureOf(view)"))
    assert picture.findtext(".//*[@id='period']/{*}text").startswith("01 Mar 2020")
    assert picture.find(".//*[@id='label-0']").get("opacity") == "0.2"  # Ada was silent
    ends = [path.get("d")[1:].split("L")[0].split(",") for path in picture.find(".//*[@id='ties']")]
    nodes = [picture.find(f".//*[@id='node-{n}']//{{*}}use") for n in (1, 2, 2)]
    expected = sorted(float(node.get(axis)) for node in nodes for axis in "xy")
    assert sorted(float(x) for end in ends for x in end) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("normalize", ["average", "jaccard"])
def test_the_browser_weights_the_models_statements_alike(show, browser, normalize):
    coded, model = random_debate(3), [Coding(coder="model", kind="predicted")]
    found = [each.model_copy(update={"codings": model}) for each in coded]
    network = show(found, checked=coded[:2], type="onemode", stance="subtract", normalize=normalize)
    ties = browser.evaluate("whole.ties.map((t) => [nodes[t.a].name, nodes[t.b].name, t.weight])")
    expected = {pair: w for pair, w in cells(network.matrix).items() if pair[0] < pair[1]}
    assert {(a, b): weight for a, b, weight in ties} == pytest.approx(expected)


def test_dragging_moves_the_picture_and_selects_nothing(show, browser):
    show(TOWN)
    x, y = browser.middle_of("#nodes circle", "Ada")
    browser.drag([x, y], [x + 30, y + 20])
    assert browser.middle_of("#nodes circle", "Ada") == pytest.approx([x + 30, y + 20], abs=2)
    assert browser.texts("blockquote") == []


def test_markup_in_names_and_quotations_stays_text(show, browser):
    markup = "</script><img src=x><!--<script>{{ 7 * 7 }}"
    show([article("a", None, (markup, markup, 1), ("Bo", markup, 1), title=markup)])
    browser.click("#nodes circle", "img")
    assert browser.texts("#panel h2") == [markup]
    assert browser.texts("blockquote p") == [f"{markup} backs {markup} in a."]
    assert browser.texts("img") == []


def test_hundreds_of_nodes_do_not_overlap(show, browser):
    show(random_debate(0, actors=400, concepts=30, articles=500))
    nodes = browser.evaluate("nodes.map(({ x, y, radius }) => [x, y, radius])")
    assert len(nodes) > 400
    assert all(dist(a[:2], b[:2]) > a[2] + b[2] for a, b in combinations(nodes, 2))


@pytest.mark.parametrize(
    ("type", "stance", "normalize"),
    [
        *product(["onemode"], ["subtract"], ["no", "average", "jaccard", "cosine"]),
        *product(["onemode"], ["ignore", "congruence", "conflict"], ["jaccard"]),
        *product(["twomode"], ["ignore", "subtract"], ["activity", "prominence"]),
        ("twomode", "combine", "no"),
    ],
)
def test_the_browser_works_out_the_same_weights(show, browser, type, stance, normalize):
    settings = {
        "time_window": "months",
        "window_size": 7,
        "duplicates": "month",
        "min_weight": -0.3,
    }
    network = show(
        random_debate(2, articles=40), type=type, stance=stance, normalize=normalize, **settings
    )
    steps = browser.evaluate("""data.scales[0].steps.map(({ from, to }) =>
        networkOf(from, to).ties.map((t) => [nodes[t.a].name, nodes[t.b].name, t.weight]))""")
    for ties, window in zip(steps, network.windows(), strict=True):
        expected = {pair: weight for pair, weight in cells(window).items() if pair[0] < pair[1]}
        assert {(a, b): weight for a, b, weight in ties} == pytest.approx(expected)
