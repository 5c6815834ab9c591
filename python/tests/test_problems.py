"""Knapsack, assimilation, balance and schedule."""

import itertools
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gridstep


@given(
    items=st.lists(st.tuples(st.integers(0, 30), st.integers(-5, 30)), max_size=9),
    capacity=st.integers(0, 80),
)
def test_a_knapsack_is_the_best_of_all_choices(backend, items, capacity):
    weights, profits = np.array(items, int).reshape(-1, 2).T
    choices = np.array(list(itertools.product([0, 1], repeat=len(items))), int)
    packed = gridstep.knapsack(weights, profits, capacity, device=backend)
    assert packed.value == (choices @ profits)[choices @ weights <= capacity].max()
    assert (packed.value, packed.weight) == (sum(profits[packed.items]), sum(weights[packed.items]))
    assert (packed.status, packed.bound) == ("optimal", packed.value)
    assert packed.weight <= capacity


def test_a_knapsacks_numbers_are_exact(kind):
    tenths = kind.of(np.array([0.1, 0.2, 0.25], "f4"))
    packed = gridstep.knapsack(tenths, [2**70, 1, 1], 0.3, device=kind.device)
    assert (packed.value, packed.weight, packed.items) == (2**70 + 1, 0.3, [0, 1])


def test_quantities_and_decimals():
    prices = [Decimal("1.10"), Decimal("0.05")]
    packed = gridstep.knapsack([2, 1], prices, 9, quantities=[3, float("inf")], time_limit=60)
    assert (packed.value, packed.counts) == (Decimal("3.45"), [3, 3])


def test_bad_knapsacks_are_refused():
    for arguments, options in [
        (([1], [1, 2], 1), {}),
        (([-1], [1], 1), {}),
        (([1], [np.nan], 1), {}),
        (([1], [1], -1), {}),
        (([[1]], [[1]], 1), {}),
        (([1], [1], 1), {"quantities": 0.5}),
        (([1], [1], 1), {"time_limit": -1}),
    ]:
        with pytest.raises(ValueError):
            gridstep.knapsack(*arguments, **options)
    with pytest.raises(TypeError, match="integers, floats or decimals"):
        gridstep.knapsack(["1"], [1], 1)


def test_one_observation_moves_the_mean_as_kalman_says(kind):
    members = np.stack([np.full((2, 2, 3), 10, "f4"), np.full((2, 2, 3), 12, "f4")])
    members[:, :, 1, 2] = np.nan
    observations = {"lon": [0, 50], "lat": 0, "layer": 1, "value": [14, 99], "error": 1}
    grid = [0, 1, 2], [0, 1]
    analysis = gridstep.assimilate(kind.of(members), *grid, observations, 500, device=kind.device)
    result = kind.back(analysis.ensemble)
    assert result.dtype == np.float32
    assert_allclose(result[:, :, 0, 0].mean(0), [13, 13], rtol=1e-5)
    assert_array_equal(np.isnan(result), np.isnan(members))
    assert analysis[1:4] == pytest.approx((1, 3, 1), rel=1e-4)


def test_profiles_are_checked_and_applied_at_their_depths(tmp_path):
    temp = np.broadcast_to(np.reshape([[14.0, 4], [16, 6]], (2, 2, 1, 1)), (2, 2, 2, 2))
    ensemble, grid = {"temp": temp, "ssh": temp[:, 0]}, ([[0, 1], [0.2, 1.2]], [[0, 0.1], [1, 1.1]])
    dates = np.array(["2024-05-01", "2025-01-01"], "datetime64[D]")
    profiles = {"lon": 0, "lat": 0, "time": dates, "depth": [[500, 0, 0]], "qc": [[1, 4, 1]]}
    profiles["temp"] = [[12, 15, 99]]
    options = {"levels": [0, 1000], "error": {"temp": 1}}
    with pytest.raises(ValueError, match="span 245"):
        gridstep.assimilate(ensemble, *grid, profiles, 500, **options)
    with pytest.warns(UserWarning, match="rejected: 2 of 3"):
        analysis = gridstep.assimilate(ensemble, *grid, profiles, 500, time="2024-05-02", **options)
    assert list(analysis.observations["fate"][:4]) == [
        "used",
        "flagged",
        "gross_error",
        "outside_window",
    ]
    assert analysis.observations["time"][3] == dates[1]
    assert_allclose(analysis.increment["temp"][:, 0, 0], 4 / 3)
    assert analysis.ensemble["ssh"].shape == (2, 2, 2)
    assert_allclose(analysis.statistics["rms_after"], [2 / 3])
    assert gridstep.draw_map(analysis.increment["ssh"], *grid).dtype == np.uint8

    (tmp_path / "float.csv").write_text("longitude,latitude,depth,temp\n0,0,200,15\n")
    options.update(vertical_radius_m=400, relaxation=1)
    local = gridstep.assimilate(ensemble, *grid, tmp_path / "float.csv", 500, **options)
    assert_allclose(local.increment["temp"][:, 0, 0], [2 * 2 / (2 + 24 / 5), 0])
    assert_allclose(local.spread["temp"], np.sqrt(2))


def test_masked_cells_are_land():
    members = np.ma.masked_equal([[[10, -999]] * 2, [[12, -999]] * 2], -999)
    observations = np.rec.fromrecords([(0.5, 0, 14, 1)], names="lon,lat,value,error")
    analysis = gridstep.assimilate(members, [0, 1], [0, 1], observations, 5000)
    assert analysis.misfit_before == pytest.approx(3)
    assert_array_equal(analysis.ensemble.mask, members.mask)
    with pytest.raises(ValueError, match="named error"):
        gridstep.assimilate(members, [0, 1], [0, 1], {"lon": 0, "lat": 0, "value": 1}, 5000)
    with pytest.raises(ValueError, match="shaped"):
        gridstep.assimilate(members, [0, 1, 2], [0, 1], observations, 5000)


@given(costs=st.lists(st.integers(0, 20), min_size=3, max_size=9))
def test_a_split_is_the_best_of_all_cuts(backend, costs):
    def largest(first, second):
        return max(sum(costs[:first]), sum(costs[first:second]) / 2, sum(costs[second:]))

    split = gridstep.balance(costs, speeds=[1, 2, 1], device=backend)
    cuts = itertools.combinations_with_replacement(range(len(costs) + 1), 2)
    assert split.max_load == largest(*split.bounds[1:3]) == min(itertools.starmap(largest, cuts))


def test_schedules_keep_their_limits():
    times, power = [[1, 3], [1, 3]], [(0, 300), (0, [(1, 50), (0.5, 10)])]
    assert gridstep.schedule(times).makespan == 2
    thrifty = gridstep.schedule(times, objective="energy", power=power)
    assert (thrifty.assignment, thrifty.states[1], thrifty.energy) == ([1, 1], 1, 120)
    assert gridstep.schedule(times, objective="energy", power=power, deadline=3).energy == 450
    for options, text in [({"deadline": 1}, "ends at 2"), ({"heuristic": "best"}, "min-min")]:
        with pytest.raises(ValueError, match=text):
            gridstep.schedule(times, **options)
