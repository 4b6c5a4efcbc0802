import pytest

from support import write

MODEL = '[models.m]\nkind = "classifier"\ndata = "a.csv"\ntarget = "y"\n'
SCORING = '[scoring.s]\nmodel = "m"\ninput = "in"\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[models", "not valid TOML"),
        ("", "nothing to do"),
        (MODEL + "alpah = 2", "models.m.alpah: unknown key. Did you mean 'alpha'?"),
        (MODEL + "alpha = 0", "models.m.alpha: must be greater than 0"),
        (MODEL.replace('target = "y"', ""), "models.m.target: required"),
        (MODEL.replace("classifier", "tree"), 'needs kind = "classifier" or kind = "coin"'),
        (MODEL + 'history = "keep"', "'mirror' or 'accumulate'"),
        (MODEL + 'schedule = "daily"', "not a cron schedule"),
        (MODEL + 'schedule = "* * * * *"\nevery_seconds = 5', "not both"),
        (MODEL + 'timezone = "Europe/Berln"', "Did you mean 'Europe/Berlin'?"),
        (MODEL + 'encoding = "klingon"', "not an encoding"),
        (SCORING + 'output = "{name}.csv"', "but not {name}"),
        (SCORING + 'output = "out"', "must end in"),
    ],
)
def test_a_bad_pipeline_file(tf, tmp_path, content, message):
    assert message in tf.error("run", write("pipeline.toml", content))
    assert [path.name for path in tmp_path.iterdir()] == ["pipeline.toml"]


def test_serve_needs_a_schedule(tf):
    assert "has a `schedule`" in tf.error("serve", write("pipeline.toml", MODEL))


def test_init_overwrites_nothing(tf):
    write("pipeline.toml", MODEL)
    assert "already exists" in tf.error("init")
