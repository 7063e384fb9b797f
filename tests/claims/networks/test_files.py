import csv

import networkx as nx
import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.networks import rows
from tests.claims.networks.debates import TOWN, article, two_camps


def table(network, folder, **more):
    network.save(folder / "network.csv", force=True, **more)
    return read(folder / "network.csv", more.get("delimiter", ","))


def read(path, delimiter=","):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_the_matrix_has_labels_and_plain_numbers(tmp_path):
    network = claims.network(TOWN, stance="subtract", normalize="activity")
    assert table(network, tmp_path, delimiter=";") == [
        ["", "buses", "tolls"],
        ["Ada", "0.6666666666666666", "0.3333333333333333"],
        ["Bo", "0.5", "-0.5"],
        ["Cy", "0", "-0.5"],
    ]


def test_a_tiny_weight_has_no_exponent(tmp_path):
    said = [("Ada", "x", 1), ("Bo", "x", -1), *[("Ada", "y", 1), ("Bo", "z", 1)] * 199]
    settings = {"type": "onemode", "stance": "subtract", "normalize": "cosine"}
    network = claims.network([article("a", None, *said)], **settings)
    assert table(network, tmp_path)[1] == ["Ada", "0", "-0.000025"]


def test_windows_are_a_list_of_ties_that_loses_no_node_or_window(tmp_path):
    settings = {"stance": "subtract", "time_window": "months", "min_weight": 2}
    header, *rows = table(claims.network(TOWN, **settings), tmp_path)
    assert header == ["start", "stop", "statements", "from", "to", "weight"]
    assert rows[0] == ["2020-01-01 00:00:00", "2020-01-31 23:59:59", "5", "Ada", "buses", "2"]
    assert [row[2:] for row in rows[1:5]] == [
        ["5", "Bo", "", ""],
        ["5", "Cy", "", ""],
        ["5", "", "tolls", ""],
        ["0", "", "", ""],
    ]


def test_the_event_list_is_in_order_of_time_with_a_row_for_each_category(tmp_path):
    late = article("z", None, ("Di", None, None, {"variables": {"tone": "calm", "text": "x"}}))
    header, *rows = table(claims.network([late, *TOWN[1::-1]], type="eventlist"), tmp_path)
    wanted = ("date", "actor", "concept", "polarity", "text", "source", "tone", "variables.text")
    assert [[row[header.index(name)] for name in wanted] for row in rows[1:]] == [
        ["2020-01-06", "Bo", "tolls", "-1", "Bo rejects tolls in a.", "Post", "", ""],
        ["2020-01-07", "Ada", "buses", "1", "Ada backs buses and tolls in b.", "Echo", "", ""],
        ["2020-01-07", "Ada", "tolls", "1", "Ada backs buses and tolls in b.", "Echo", "", ""],
        ["2020-01-07", "Cy", "buses", "-1", "Cy rejects buses in b.", "Echo", "", ""],
        ["", "Di", "", "", "Di mentions something in z.", "", "calm", "x"],
    ]


def graph(network, folder):
    network.save(folder / "network.graphml")
    return nx.read_graphml(folder / "network.graphml")


def test_networkx_reads_the_graphml(tmp_path):
    found = graph(claims.network(TOWN, type="onemode", stance="subtract"), tmp_path)
    found = nx.relabel_nodes(found, dict(found.nodes(data="name")))
    assert not found.is_directed()
    assert list(found.edges(data="weight")) == [
        ("Ada", "Bo", 1),
        ("Ada", "Cy", -2),
        ("Bo", "Cy", 2),
    ]
    assert dict(found.nodes(data="statements")) == {"Ada": 3, "Bo": 2, "Cy": 4}
    assert "9 statements, of which 0 unreviewed" in found.graph["description"]


def test_graphml_has_a_tie_for_each_window(tmp_path):
    found = graph(claims.network(TOWN, time_window="months", only={"actor": "Cy"}), tmp_path)
    ties = [(found.nodes[to]["name"], start[:7]) for _, to, start in found.edges(data="start")]
    assert "Only actor: Cy. Time window: 1 month." in found.graph["description"]
    assert ties == [("buses", "2020-01"), ("buses", "2020-03"), ("tolls", "2020-03")]


def test_coalitions_are_in_the_graphml_and_in_a_table(tmp_path):
    network = claims.network([*two_camps(), article("x", None, ("Di", "x", 1))], resamples=5)
    network.save(tmp_path / "n.graphml", coalitions=tmp_path / "members.csv")
    header, *rows, last = read(tmp_path / "members.csv")
    nodes = nx.read_graphml(tmp_path / "n.graphml").nodes.values()
    assert header == ["actor", "statements", "coalition", "stability", "coalition_stability"]
    assert last == ["Di", "1", "", "", ""]
    assert len({(row[0].split()[0], row[2]) for row in rows}) == 2
    assert {row[0]: (int(row[2]), float(row[3])) for row in rows} == {
        node["name"]: (node["coalition"], node["stability"])
        for node in nodes
        if "coalition" in node
    }


def test_names_stay_text(tmp_path):
    names = ["=1+1", '<b a="b">&amp;\r\nÖ😀', "bell\x07"]
    network = claims.network([article("a", None, *[(name, "=1+1", 1) for name in names])])
    assert [row[0] for row in table(network, tmp_path)] == ["", names[1], "'=1+1", names[2]]
    found = [name for _, name in graph(network, tmp_path).nodes(data="name")]
    assert found == [names[1], "=1+1", "bell\ufffd", "=1+1"]  # a row and a column of one name


def test_neither_file_appears_if_one_fails(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(rows, "members", full_disk)
    with pytest.raises(OSError, match="No space"):
        claims.network(TOWN).save(tmp_path / "n.csv", coalitions=tmp_path / "members.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "variable", "message"),
    [
        ("n.csv", "EVENHAND_MAX_TIES", "too large for a table. Write .graphml"),
        ("n.html", "EVENHAND_MAX_PAGE_NODES", "too many for a page"),
    ],
)
def test_a_file_that_nobody_could_open_is_refused(tmp_path, monkeypatch, name, variable, message):
    monkeypatch.setenv(variable, "2")
    with pytest.raises(EvenhandError, match=f"{message}.*--min-statements.*{variable}"):
        claims.network(two_camps()).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
