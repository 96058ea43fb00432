import numpy as np
import PIL.Image
import pytest
import scipy
import tifffile
from sklearn.metrics import adjusted_rand_score

import flowseg
from tests.helpers import read_csv, same_partition, save_tiff


def planted(bands, classes=5, seed=0, shape=(80, 100)):
    """A cube whose bands have units from 0.01 to 10,000, and its classes."""
    random = np.random.default_rng(seed)
    ids = scipy.ndimage.gaussian_filter(random.normal(size=(classes, *shape)), (0, 5, 5)).argmax(0)
    cube = random.random((classes, bands))[ids] + random.normal(0, 0.05, (*shape, bands))
    return (cube + 3) * 10 ** random.uniform(-2, 4, bands), ids


def labels_of(cube, **options):
    return flowseg.load("bands").run(cube=cube, cache=False, **options)["labels"].ids


@pytest.mark.parametrize("seed", range(10, 13))
@pytest.mark.parametrize("bands", [8, 200])
def test_planted_classes_are_recovered(bands, seed):
    cube, ids = planted(bands, seed=seed)
    labels = labels_of(cube)
    assert labels.max() == 5
    assert adjusted_rand_score(ids.ravel(), labels.ravel()) > 0.99


def test_loud_noise_a_dead_band_and_a_hot_pixel_change_nothing():
    cube, ids = planted(8)
    noise = np.random.default_rng(0).normal(0, 1e6, (*ids.shape, 8))
    cube = np.dstack([cube, noise, np.full(ids.shape, 7.0), np.full(ids.shape, np.nan)])
    cube[3, 3, 0] = 1e12
    assert adjusted_rand_score(ids.ravel(), labels_of(cube).ravel()) > 0.99
    assert labels_of(noise).max() == 1


def test_classes_that_are_scattered_pixel_by_pixel_are_no_noise():
    random = np.random.default_rng(0)
    ids = random.integers(3, size=(60, 60))
    assert same_partition(
        ids, labels_of(np.eye(3).repeat(3, 1)[ids] + random.normal(0, 0.03, (60, 60, 9)))
    )


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 40, 6), (30, 30), (20, 20, 9)])
def test_flat_bands_are_one_class_and_absent_ones_none(shape):
    assert (labels_of(np.full(shape, 5.0), band_axis="last") == 1).all()
    assert not labels_of(np.full(shape, np.nan), band_axis="last").any()


def test_a_number_of_classes_and_a_mask():
    cube, ids = planted(8)
    labels = labels_of(cube, classes=3, mask=ids > 0)
    assert labels.max() == 3
    assert ((labels > 0) == (ids > 0)).all()


def test_landsat_has_its_nodata_at_0_and_numpys_means(data, cli):
    path = data / "instruments/landsat_nodata.tif"
    assert cli("run", "bands", path, "-o", "out").status == 0
    stored, labels = (
        tifffile.imread(path),
        np.asarray(PIL.Image.open("out/landsat_nodata/labels.png")),
    )
    assert ((labels == 0) == (stored == 0).all(axis=2)).all()
    rows = read_csv("out/landsat_nodata/classes.csv")
    assert len(rows) == labels.max() > 2
    for row in rows:
        means = [float(row[f"mean_{name}"]) for name in ("red", "green", "blue")]
        assert means == pytest.approx(stored[labels == int(row["label"])].mean(axis=0), rel=1e-7)


def test_a_batch_has_the_columns_of_all_its_files_and_previews_in_colour():
    np.save("a.npy", planted(5)[0]), np.save("b.npy", planted(7)[0])
    flowseg.run_batch("bands", ["a.npy", "b.npy"], "out")
    assert {row["folder"] for row in read_csv("out/summary.csv") if row["mean_band_7"]} == {"b"}
    preview = np.asarray(PIL.Image.open("out/b/preview.png"), int)
    assert np.ptp(preview, axis=2).mean() > 40


def test_a_model_finds_its_bands_by_name_in_a_part_of_the_scene():
    cube, _ = planted(6)

    def saved(path, cube, names):
        metadata = {"axes": "CYX", "Channel": {"Name": list(names)}}
        return save_tiff(path, np.moveaxis(cube, 2, 0), photometric="minisblack", metadata=metadata)

    flowseg.fit("bands", saved("a.ome.tif", cube, "uvwxyz"), "m.json")
    apply = flowseg.load("apply-model")
    whole = apply.run(image="a.ome.tif", model="m.json")["labels"].ids
    part = apply.run(image=saved("b.ome.tif", cube[:30, :40, ::-1], "zyxwvu"), model="m.json")
    assert (part["labels"].ids == whole[:30, :40]).mean() > 0.99


def test_classes_in_bands_can_be_taught():
    cube, ids = planted(12)
    edits = {
        "colours": None,
        "features": {"in": {"features": "image"}},
        "labels": {"in": {"image": None}},
    }
    pipeline = flowseg.load("taught").extend({"inputs": {"image": "Features"}, "nodes": edits})
    strokes = (ids + 1) * (np.arange(100) % 20 == 0)
    model = flowseg.fit(pipeline, [cube], inputs={"examples": [strokes]}).model
    labels = flowseg.load("apply-model").run(image=cube, model=model)["labels"].ids
    assert (labels == ids + 1).mean() > 0.97


def test_an_empty_tile_and_one_that_lacks_a_band_do_not_spoil_a_fit():
    cube = planted(6)[0] * 1e-6
    lacking = np.where(np.arange(6) == 2, np.nan, cube)
    fitted = flowseg.fit(
        "bands", {"a": cube, "b": cube, "c": lacking, "d": cube * np.nan, "e": cube * np.nan}
    )
    assert len(fitted.model.classes) == 5
    assert [error[:2] for error in fitted.errors] == ["c:"]
    with pytest.raises(flowseg.errors.FlowsegError, match="band_7"):
        flowseg.load("apply-model").run(image=planted(7)[0], model=fitted.model)


def test_a_study_on_bands():
    cube, ids = planted(6)
    study = {"pipeline": "bands", "images": [cube], "truth": [ids], "vary": {"bayes": ["skip"]}}
    assert flowseg.ablate(study, "out").failures == 0
    assert min(float(row["covering"]) for row in read_csv("out/results.csv")) > 0.98
