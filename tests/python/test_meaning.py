"""What a DataArray means: its true sizes, its directions, and the doubts that it raises."""

import signal

import numpy as np
import pyproj
import pytest
import rioxarray  # noqa: F401 (it gives arrays their `rio`)
import xarray as xr
from grounds import BOWL, naive_fill, noise, same

from spillpoint import carve, cuts, drains, fill, pools


def on_map(z, left, top, size, crs=None):
    rows, columns = np.shape(z)
    y, x = top - size * (np.arange(rows) + 0.5), left + size * (np.arange(columns) + 0.5)
    array = xr.DataArray(z, {"y": y, "x": x})
    return array if crs is None else array.rio.write_crs(crs)


@pytest.mark.parametrize(
    ("crs", "left", "top", "size"), [(3857, 1e6, 8.4e6, 30), (4326, 10, 60, 0.001)]
)
def test_areas_are_true_whichever_dimension_is_first(crs, left, top, size):
    z = on_map(BOWL, left, top, size, crs)
    x, y = left + size * np.array([1, 3, 3, 1]), top - size * np.array([1, 1, 2, 2])
    degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    wanted = abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*degrees)[0])
    assert pools(z)["area"] == pytest.approx(wanted, rel=1e-4)
    assert pools(z.T)["area"] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize(("listing", "place"), [(pools, "lowest"), (cuts, "pit")])
def test_x_may_be_the_first_dimension(listing, place):
    z = on_map(BOWL, 400_000, 5e6, 2, 32633)
    names = [f"{place}_x", f"{place}_y", "volume"]
    assert listing(z.T)[names].tolist() == listing(z)[names].tolist()
    assert listing(z.T)[names[:2]].tolist() == [(400_003, 5e6 - 3)]


def test_positive_down_means_depths():
    z = xr.DataArray(10 - BOWL, dims=["y", "x"], attrs={"positive": "down"})
    same(fill(z).values, 10 - fill(BOWL))
    same(fill(10 - BOWL, depths=True), 10 - fill(BOWL))


def test_wrap_joins_east_and_west():
    z = on_map(noise(12, 36), -180, 60, 10, 4326)
    with pytest.warns(UserWarning, match="wrap=True"):
        fill(z)
    wanted = naive_fill(np.tile(z.values, 9))[:, 144:180]
    same(fill(z, wrap=True).values, wanted)
    same(fill(z.T, wrap=True).values, wanted.T)
    same(fill(np.asfortranarray(z.values), wrap=True), wanted)
    assert drains(carve(z, wrap=True), wrap=True)


@pytest.mark.parametrize(
    ("z", "keyword"),
    [
        (np.where(BOWL == 1, -9999, BOWL), "nodata=-9999"),
        (np.array([5, -32768, 4]), "nodata=-32768"),
        (np.array([[5], [1], [4]]), "axis=0"),
        (on_map(BOWL, 10, 60, 0.001), "write_crs"),
        (on_map(BOWL, 4e5, 5e6, 1, 32633).assign_attrs(units="ells"), "z_factor="),
    ],
)
def test_a_doubt_is_a_warning_that_names_its_keyword(z, keyword):
    with pytest.warns(UserWarning, match=keyword) as caught:
        pools(z)
    assert [warning.filename for warning in caught] == [__file__]


def test_what_would_spoil_new_heights_on_saving_is_dropped():
    z = on_map(BOWL * 1.0, 4e5, 5e6, 1).assign_attrs(valid_range=[1, 5], STATISTICS_MEAN=4, a=1)
    z.encoding = {"least_significant_digit": 1, "zlib": True}
    result = fill(z, strict=True)
    assert (result.attrs, result.encoding) == ({"a": 1}, {"zlib": True})


def test_a_path_or_a_table_is_no_ground():
    class Table:
        columns = ("x", "z")

        def __array__(self, *arguments, **keywords):
            return BOWL

    with pytest.raises(TypeError, match="read the file first"):
        fill("dem.tif")
    with pytest.raises(TypeError, match="Table is no ground"):
        fill(Table())


def test_signals_are_handled_while_a_call_runs():
    handled = []

    def interrupt(number, frame):
        # Signals that waited for the call to end would be handled once, as one.
        handled.append(frame.f_lasti if frame.f_code.co_name == "run" else None)
        if len(handled) >= 3 and handled[-1] is not None and len(set(handled[-3:])) == 1:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    z = noise(3000, 3000)
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            carve(z, threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
