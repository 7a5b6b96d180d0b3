"""The cutter's two steps as one call."""

from types import SimpleNamespace

from cutter.choose import choose_cuts
from cutter.parts.stinger import choose_stinger
from cutter.take import AnalysedTake
from delivery.arrangement import Arrangement
from delivery.best_loop import best_loops


def make_loop(take, hints, lengths, limits, **options):
    choices = choose_cuts(AnalysedTake(take, hints), lengths, limits, **options)
    return next(finish_loops(take, choices, hints, limits))


def make_stinger(take, hints, limits, **options):
    return next(finish_loops(take, choose_stinger(take, **options), hints, limits, ["stinger"]))


def finish_loops(take, choices, hints, limits, roles=("loop",)):
    for loop in best_loops(lambda cut: Arrangement(lambda: take, cut, hints), choices, limits, roles):
        main = loop.files[0].encoding
        yield SimpleNamespace(result=loop.result, wav=main.data, clip=main.clip)
