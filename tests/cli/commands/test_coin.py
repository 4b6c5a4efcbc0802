from pathlib import Path

import pytest
from scipy import stats

from support import read_csv, write

COUNTED = ["--name", "c", "--successes", "s", "--trials", "n", "--by", "g"]


def test_groups_match_scipy(tf, engine):
    file = write("v.csv", "g,won\nB,Yes\nb,no\nA,TRUE\nA,1\nA,0\nA,\n")
    a, b = tf.json(
        "coin",
        file,
        "--name",
        "c",
        "--outcome",
        "won",
        "--by",
        "g",
        "--prior",
        "beta:2,3",
        "--above",
        0.4,
        "--against",
        0.5,
    )["groups"]
    posterior = stats.beta(4, 4)
    assert (a["group"], a["successes"], a["trials"], b["trials"]) == ({"g": "A"}, 2, 3, 2)
    assert [a[key] for key in ("mean", "lower", "upper", "sd", "p_above")] == pytest.approx(
        [0.5, *posterior.interval(0.95), posterior.std(), posterior.sf(0.4)]
    )
    assert a["bayes_factor"] == pytest.approx(stats.betabinom(3, 2, 3).pmf(2) / stats.binom(3, 0.5).pmf(2))
    assert [a["wilson_lower"], a["wilson_upper"]] == pytest.approx(
        stats.binomtest(2, 3).proportion_ci(method="wilson")
    )
    assert tf.sql("SELECT group_name, alpha, beta, lower FROM coin_posteriors ORDER BY 1")[0] == (
        "A",
        4,
        4,
        a["lower"],
    )
    assert "hdi_lower" in tf("show", "c", "--details")


def test_compare_prints_the_prior_and_a_conclusion(tf):
    tf("coin", write("c.csv", "g,s,n\nA,40,100\nB,0,1\n"), *COUNTED)
    assert tf.json("compare", "c")["groups"][1]["p_best"] == pytest.approx(1891 / 5253, abs=1e-6)
    assert tf.json("compare", "c", "--lower-is-better")["groups"][0]["p_best"] == pytest.approx(
        1891 / 5253, abs=1e-6
    )
    lines = tf("compare", "c", "--baseline", "a", "--lower-is-better").splitlines()
    assert "uniform" in lines[0]
    assert "lowest rate" in lines[-1]
    assert any("lift over A" in line for line in lines)


@pytest.mark.parametrize(("outcome", "expected"), [("retention_1", 0.037206), ("retention_7", 0.000777)])
def test_cookie_cats(tf, datasets, outcome, expected):
    tf("coin", datasets / "rates/cookie_cats.csv", "--name", "c", "--outcome", outcome, "--by", "version")
    assert tf.json("compare", "c")["groups"][1]["p_best"] == pytest.approx(expected, abs=1e-6)


def test_an_unseen_group_scores_as_the_prior(tf):
    tf("coin", write("c.csv", "g,h,s,n\nA,1,3,4\n"), *COUNTED, "--by", "h")
    tf("score", "c", write("n.csv", "h,g\n1.0,a\n2,A\n"), "--output", "o.csv")
    seen, unseen = read_csv("o.csv")
    assert float(seen["rate"]) == pytest.approx(4 / 6)
    assert [float(unseen[key]) for key in ("rate", "rate_lower", "rate_upper")] == pytest.approx(
        [0.5, 0.025, 0.975]
    )
    assert "1 unseen value" in tf.out
    assert tf.sql("SELECT group_name, json_extract(group_values, '$.h') FROM coin_posteriors") == [
        ("A / 1", "1")
    ]


def test_a_coin_with_no_groups_scores_any_file(tf):
    tf("coin", write("c.csv", "won\n1\n1\n0\n"), "--name", "c", "--outcome", "won")
    assert [float(row["rate"]) for row in tf.score("id\n1\n2\n", name="c")] == pytest.approx([0.6, 0.6])


def test_a_grid_prior_outlives_its_file(tf):
    prior = write("prior.csv", "p,prior\n0,0\n1,2\n")  # Beta(2, 1)
    tf("coin", write("c.csv", "g,s,n\nA,3,10\n"), *COUNTED, "--prior", f"grid:{prior}", "--grid", 11)
    Path(prior).unlink()
    (group,) = tf.json("update", "c", write("d.csv", "g,s,n\nA,1,10\n"))["groups"]
    assert [group["lower"], group["upper"]] == pytest.approx(stats.beta(6, 17).interval(0.95))
    assert tf.sql("SELECT COUNT(*) FROM coin_grids WHERE is_current") == [(11,)]


def test_a_billion_flips_on_a_coarse_grid(tf, engine):
    (group,) = tf.json("coin", write("c.csv", "g,s,n\nA,800000000,1000000000\n"), *COUNTED, "--grid", 100)[
        "groups"
    ]
    assert [group["lower"], group["upper"]] == pytest.approx(
        stats.beta(8e8 + 1, 2e8 + 1).interval(0.95), abs=1e-9
    )
    assert "too coarse" in tf.err
    assert tf.sql("SELECT SUM(posterior) FROM coin_grids")[0][0] == pytest.approx(1)


def test_pictures(tf):
    tf("coin", write("c.csv", "g,s,n\nA,40,100\nB,5,10\n"), *COUNTED, "--plot", "panels.png")
    tf("compare", "c", "--plot", "both.svg")
    assert Path("panels.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("both.svg").read_text()
    assert ".png or .svg" in tf.error("show", "c", "--plot", "c.csv")
