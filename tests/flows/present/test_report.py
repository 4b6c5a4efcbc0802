import re
from pathlib import Path

import numpy as np
import pytest

from support import customers, write, write_csv


def test_a_classifier(tf, engine):
    tf("train", write_csv("t.csv", customers(0, 2000)), "--target", "label", "--name", "m")
    accuracy = tf.json("evaluate", "m", write_csv("e.csv", customers(1)))["accuracy"]
    tf("score", "m", write_csv("moved.csv", customers(2, shift=20)), "--output", "o.csv")
    tf("report", "m")
    page = Path("m.html").read_text()
    assert f"right {accuracy:.1%} of the time" in page
    assert all(
        part in page
        for part in ("Plain naive Bayes", "<circle", "Confusion matrix", "Préstige", 'moved">spend')
    )
    assert not re.search(r"https?:|<script|<link", page)


def test_users_values_stay_text(tf):
    hostile = "<script>x</script>\x1b{{7*7}}$a$"
    file = write("t.csv", f"<i>,label,won\n{hostile},{hostile},1\nb,c,0\n")
    tf("train", file, "--target", "label", "--name", "m", "--method", "plain")
    tf("evaluate", "m", file)
    tf("coin", file, "--outcome", "won", "--by", "<i>", "--name", "c")
    for name in ("m", "c"):
        tf("report", name, "--output", "out/page.html")
        page = Path("out/page.html").read_text()
        assert "&lt;script&gt;x&lt;/script&gt;\\x1b{{7*7}}" in page
        assert not re.search("<script|<i>|\x1b", page)


def test_a_coin_with_one_group_and_an_unmeasured_classifier(tf):
    tf("coin", write("c.csv", "won\n1\n1\n0\n"), "--outcome", "won", "--name", "c")
    tf.train("x,label\na,1\nb,2\n")
    for name, words in (("c", "about <b>60.00%"), ("m", "has not been measured")):
        tf("report", name)
        assert words in Path(f"{name}.html").read_text()


def test_the_lead_over_the_runner_up(tf):
    file = write("c.csv", "arm,won,seen\na,300,1000\nb,360,1000\nc,10,1000\n")
    tf("coin", file, "--successes", "won", "--trials", "seen", "--by", "arm", "--name", "c")
    tf("report", "c")
    said = re.search(
        r"Relative to a, its rate is about <b>(.*)%</b> \((.*)% to (.*)%\)", Path("c.html").read_text()
    )
    rng = np.random.default_rng(0)
    lifts = 100 * (rng.beta(361, 641, 10**6) / rng.beta(301, 701, 10**6) - 1)
    assert list(map(float, said.groups())) == pytest.approx(np.quantile(lifts, [0.5, 0.025, 0.975]), abs=0.15)


def test_many_classes_get_a_shaded_matrix(tf):
    rows = "".join(f"v{place},k{place}\n" * 3 for place in range(10))
    tf.train(f"x,label\n{rows}")
    tf("evaluate", "m", write("e.csv", f"x,label\n{rows}v2,k7\n"))
    tf("report", "m")
    squares = re.findall(r'<rect x="(\d)" y="(\d)".*<title>(.*)</title>', Path("m.html").read_text())
    assert len(squares) == 11
    assert ("2", "7", "k7 → k2: 1 row") in squares
