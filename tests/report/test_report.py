import json
import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from evenhand import EvenhandError
from evenhand.audit import Estimate
from evenhand.report import (
    Amount,
    Curves,
    Gallery,
    Percent,
    Plot,
    Report,
    Series,
    Table,
    render_curves,
)
from evenhand.report.plots import render_plot

MARKUP = "<script>[bold]x</script>"
RECALL = Estimate(0.75, 0.5, 0.9)
PLOT = Plot(MARKUP, "Recall", {MARKUP: {MARKUP: RECALL, "missing": None}})
REPORT = Report(
    "Title",
    [MARKUP],
    [Table("Rates", ["Who", "Recall", "None"], [[MARKUP, RECALL, None]]), PLOT],
    {"recall": RECALL},
)


def test_page_terminal_and_json_show_the_same_figure(tmp_path):
    page = REPORT.save(tmp_path / "out").read_text(encoding="utf-8")
    assert "75.0 <small>[50.0, 90.0]</small>" in page
    assert "75.0 [50.0, 90.0]" in str(REPORT)
    stored = json.loads((tmp_path / "out" / "report.json").read_text())
    assert stored == REPORT.to_dict() == {"recall": {"value": 0.75, "low": 0.5, "high": 0.9}}


def test_users_text_stays_text_and_nothing_is_fetched(tmp_path):
    page = REPORT.save(tmp_path).read_text(encoding="utf-8")
    assert not any(tag in page for tag in ("<script", "src="))
    assert not re.search('(href="|url\\()[^#]', page)
    assert "&lt;script&gt;[bold]x" in page
    assert MARKUP in str(REPORT)


def test_a_point_lies_where_the_axis_says():
    svg = ElementTree.fromstring(render_plot(PLOT))
    ticks = {text.text: float(text.get("x", 0)) for text in svg.iterfind(".//{*}text")}
    point = next(use for use in svg.iterfind(".//{*}use") if "#0072b2" in use.get("style"))
    assert float(point.get("x")) == pytest.approx((ticks["70%"] + ticks["80%"]) / 2)


def test_an_existing_report_needs_force(tmp_path):
    REPORT.save(tmp_path)
    with pytest.raises(EvenhandError, match="--force"):
        REPORT.save(tmp_path)


def test_a_curve_lies_where_its_axes_say():
    series = [Series(MARKUP, [(0, 0.1), (25, 0.45)], ranges=[(0.1, 0.1), (0.4, 0.6)])]
    svg = ElementTree.fromstring(render_curves(Curves("Title", "x", "y", series), standalone=True))
    texts = {text.text: text for text in svg.iterfind(".//{*}text")}
    x, y = map(float, svg.find(".//*[@class='series']/{*}path").get("d").split()[-2:])
    assert x == float(texts["25"].get("x"))
    assert y == pytest.approx(sum(float(texts[t].get("y")) for t in ("0.4", "0.5")) / 2, abs=5)
    assert {"Title", MARKUP, "0.6"} <= texts.keys()


def test_pictures_are_in_the_page_and_details_only_there(tmp_path):
    gallery = Gallery("Pictures", [MARKUP, "none"], {MARKUP: [Image.new("RGB", (900, 900)), None]})
    table = Table(
        "More", ["Score", "Share"], [[Amount(22.351, 22, 23), Percent(0.05)]], detail=True
    )
    report = Report("Title", [], [gallery, table], {})
    page = report.save(tmp_path).read_text(encoding="utf-8")
    assert page.count("src=") == page.count('src="data:image/jpeg') == 1
    assert "<script" not in page
    assert "22.35 <small>[22.00, 23.00]</small>" in page and ">5.0<" in page
    assert "More" not in str(report)
