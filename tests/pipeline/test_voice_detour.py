"""A loop that is cut again round a voice."""

import shutil
from dataclasses import replace

from checks.verdict import Check
from pipeline.check.open_take import OpenTake
from pipeline.pack.folder import Pack
from pipeline.pack.survey import survey
from tests.packs import make_pack, run, take_clip


def test_check_all_picks_as_check_does_even_if_a_rivals_detour_scores_best(tmp_path, monkeypatch):
    root = make_pack(tmp_path / "pack", {"town/a.flac": take_clip(), "town/b.flac": take_clip(seed=1)})
    everything, choices = shutil.copytree(root, tmp_path / "all"), OpenTake.choices
    verdicts = [Check("pass", details={"times_s": []}), Check("fail", details={"times_s": [[1, 2]]})]

    def perfect_round_a_voice(take, avoid_s=(), **options):
        found = choices(take, **options)
        return replace(found, cuts=tuple(replace(c, wrap_score=1) for c in found.cuts)) if avoid_s else found

    monkeypatch.setattr(OpenTake, "choices", perfect_round_a_voice)
    picks = []
    for pack, options in ((root, []), (everything, ["--all"])):
        answers = iter([*verdicts, verdicts[0]])
        monkeypatch.setattr("pipeline.check.voice_job.check_voice", lambda _, a=answers: next(a))
        run("check", pack, "--jobs", 1, *options)
        (track,) = survey(Pack.open(pack)).tracks
        picks.append(track.pick.name)
    assert picks[0] == picks[1]
    assert ["avoids a voice" in " ".join(take.loop.notes) for take in track.takes] == [False, True]
