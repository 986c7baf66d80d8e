import json
from itertools import combinations
from xml.etree import ElementTree

import pytest

from conspect import InputError, LimitError, NotFoundError, sentence_graph

SVG, GRAPHML = "{http://www.w3.org/2000/svg}", "{http://graphml.graphdrawing.org/xmlns}"
TEXTS = {
    "a": "A monopoly raises prices. Patents create a monopoly. A monopoly does not help consumers.",
    "b": "Prices are raised by monopolies. A natural monopoly is a firm. "
    "Cities own a natural monopoly.",
}


def triples(graph):
    labels = {node.id: node.label for node in graph.nodes}
    relations = {node.id for node in graph.nodes if node.kind == "relation"}
    assert all((edge.source in relations) != (edge.target in relations) for edge in graph.edges)
    return {
        (labels[into.source], labels[into.target], labels[out.target])
        for into in graph.edges
        for out in graph.edges
        if into.target == out.source and out.source in relations
    }


def test_a_sentence_nests_its_clauses():
    graph = sentence_graph("The company sold the cars that the workers built.")
    assert triples(graph) >= {
        ("sold", "agent", "The company"),
        ("sold", "object", "the cars that the workers built"),
        ("the cars that the workers built", "holds", "built"),
        ("built", "agent", "the workers"),
    }
    assert {n.label: n.level for n in graph.nodes if n.level} == {
        "sold": "main",
        "built": "referenced",
    }


def test_the_graph_around_a_concept(library_of):
    graph = library_of(TEXTS).graph("Monopolies")
    stems = {
        tuple(label.lower().removesuffix("s") for label in triple) for triple in triples(graph)
    }
    assert stems == {
        ("monopoly", "raise", "price"),
        ("patent", "create", "monopoly"),
        ("monopoly", "not help", "consumer"),
        ("natural monopoly", "kind of", "monopoly"),
    }
    assert next(node.count for node in graph.nodes if node.label == "raise") == 2


def test_the_three_formats_agree(library_of, run, tmp_path):
    library = library_of(TEXTS)
    for suffix in ("svg", "graphml", "json"):
        run("graph", "monopoly", "-o", tmp_path / f"graph.{suffix}", "--library", library.path)
    data = json.loads((tmp_path / "graph.json").read_text())
    graphml, svg = (
        ElementTree.parse(tmp_path / f"graph.{suffix}") for suffix in ("graphml", "svg")
    )
    assert [edge.attrib for edge in graphml.iter(f"{GRAPHML}edge")] == data["edges"]
    assert [node[0].text for node in graphml.iter(f"{GRAPHML}node")] == [
        n["label"] for n in data["nodes"]
    ]
    for kind, shape in (("concept", "rect"), ("relation", "ellipse")):
        drawn = [group[2].text for group in svg.iter(f"{SVG}g") if group[1].tag == SVG + shape]
        assert sorted(drawn) == sorted(
            node["label"] for node in data["nodes"] if node["kind"] == kind
        )
    assert (
        "End its name"
        in run("graph", "-o", tmp_path / "a.png", "--library", library.path, code=1).err
    )


def test_no_two_shapes_overlap_or_leave_the_picture(fast_course):
    sentence = "When prices rose, firms that had borrowed money said that they would hire workers."
    for graph in (fast_course.graph("variable"), sentence_graph(f"{sentence} Bees carry pollen.")):
        svg = ElementTree.fromstring(graph.svg())
        boxes = []
        for group in svg.findall(f"{SVG}g[@transform]"):
            x, y = map(float, group.get("transform")[len("translate(") : -1].split())
            across, down = (abs(float(group[1].get(a) or group[1].get(f"r{a}"))) for a in "xy")
            boxes.append((x - across, y - down, x + across, y + down))
        assert len(boxes) == len(graph.nodes) > 8
        assert all(
            min(box) > 0 and box[2] < int(svg.get("width")) and box[3] < int(svg.get("height"))
            for box in boxes
        )
        assert not any(
            a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
            for a, b in combinations(boxes, 2)
        )


def test_markup_in_a_sentence_stays_text():
    svg = sentence_graph('The user typed "<script>" & \x1b words.').svg(inline=True)
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "title", "g", "path", "rect", "ellipse", "text"}
    assert "&lt;script&gt;" in svg


def test_what_cannot_be_drawn_says_why(library_of):
    with pytest.raises(InputError, match="no verb"):
        sentence_graph("")
    with pytest.raises(LimitError):
        sentence_graph("Bees hum. " * 1000)
    with pytest.raises(NotFoundError, match="zebra"):
        library_of(TEXTS).graph("zebra")
