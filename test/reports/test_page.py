"""What every report gets from the page and its figures."""

import io
import re
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from nichecheck.layers.output.styles import sequential
from nichecheck.reports.drawing import label, map_figure, plots, png
from nichecheck.reports.page import Page, table_html
from PIL import Image


def cells(html):
    rows = re.findall(r"<tr.*?</tr>", html)
    return [re.findall(r"<t[hd][^>]*>(.*?)</t", row) for row in rows]


def test_empty_rows_and_columns_are_left_out():
    rows = [("Training AUC", 0.8, None), ("Test AUC", np.nan, None), ("Zero", 0, "")]
    assert cells(table_html(["", "a", "b"], rows)) == [
        ["", "a"],
        ["Training AUC", "0.800"],
        ["Zero", "0"],
    ]


def test_a_verdict_column_sorts_and_marks_the_rows():
    verdicts = ["not tested", "not significant", "significant", "not significant"]
    html = table_html(["Species", "Verdict"], zip("abcd", verdicts))
    assert [row[0] for row in cells(html)[1:]] == list("cbda")
    assert re.findall(r'<tr class="(\w+)"><td>(\w)', html) == [("marked", "c"), ("muted", "a")]


def test_marked_rows_keep_their_order():
    html = table_html(["Name", "AUC"], [("a", 0.5), ("b", 0.7)], marked=[False, True])
    assert re.findall(r"<tr(.*?)><td>(\w)", html) == [("", "a"), (' class="marked"', "b")]


def test_a_figure_is_stored_for_print_and_shown_for_the_screen():
    figure = png(plots(4, 2)[0])
    picture = Image.open(io.BytesIO(figure))
    assert picture.size == (1200, 600)
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    page = Page("Title", "Verdict", [])
    page.figure(figure, "Caption")
    assert 'width="440"' in page.finish("", [])


def test_no_name_is_drawn_as_boxes_or_backwards():
    (axes,) = plots(4, 2)
    label(axes, "осадки", "مطر")
    axes.set_xticks([0, 1])
    axes.set_xticklabels(["年降水量", "वर्षा"])
    page = Page("Title", "Verdict", [])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        page.figure(png(axes), "Rain.")
    (caption,) = re.findall("<figcaption>(.*)</figcaption>", page.finish("", []))
    first, second = (tick.get_text() for tick in axes.get_xticklabels())
    assert axes.get_xlabel() == "осадки"
    assert f"{axes.get_ylabel()} مطر" in caption
    assert f"{second} वर्षा" in caption
    assert first == "年降水量" or f"{first} 年降水量" in caption


def test_a_map_has_a_colour_bar_and_its_records():
    picture = SimpleNamespace(image=np.zeros((9, 9)), bounds=(0, 0, 9, 9), is_geographic=False)
    bare, dotted = (
        np.array(Image.open(io.BytesIO(map_figure(picture, sequential(0, 1), records=records))))
        for records in (None, np.array([[4.0, 4.0], [90.0, 90.0]]))
    )
    assert (np.abs(bare[..., :3] - np.array([0xFD, 0xE7, 0x25])).max(axis=2) < 3).any()
    assert 50 < (bare != dotted).any(axis=2).sum() < 400
