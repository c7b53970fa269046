import json

from benchmarks.duplicates import floods


def test_frames_stay_apart_and_copies_make_one_group(capsys):
    floods.run(frames=41, copies=21, sample=3)
    reports = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(report["groups"], report["largest"]) for report in reports] == [(0, 0), (1, 21), (1, 21)]
