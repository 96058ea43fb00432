"""Other libraries' ways from an RGB array to labels."""

from typing import Any

import cv2
import faiss
import numpy as np
import skimage
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture


def sklearn_kmeans(picture: Any, count: int = 8) -> Any:
    lab = skimage.color.rgb2lab(picture).reshape(-1, 3)
    return KMeans(count, n_init=1, random_state=0).fit_predict(lab).reshape(picture.shape[:2])


def _opencv_lab(picture: Any) -> Any:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).reshape(-1, 3).astype(np.float32)


def faiss_kmeans(picture: Any, count: int = 8) -> Any:
    lab, kmeans = _opencv_lab(picture), faiss.Kmeans(3, count)
    kmeans.train(lab)
    return kmeans.index.search(lab, 1)[1].reshape(picture.shape[:2])


def opencv_kmeans(picture: Any) -> Any:
    criteria = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 20, 0.5
    labels = cv2.kmeans(_opencv_lab(picture), 8, None, criteria, 1, cv2.KMEANS_PP_CENTERS)[1]
    return labels.reshape(picture.shape[:2])


def gaussian_mixture(picture: Any) -> Any:
    return GaussianMixture(6, random_state=0).fit(skimage.color.rgb2lab(picture).reshape(-1, 3))


def felzenszwalb(picture: Any) -> Any:
    return skimage.segmentation.felzenszwalb(picture, scale=500, min_size=1500)


def opencv_graph(picture: Any) -> Any:
    return cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 500, 1500).processImage(picture)


def opencv_mean_shift(picture: Any) -> Any:
    """It only filters, and gives no labels."""
    return cv2.pyrMeanShiftFiltering(picture, 8, 12)


def slic_cut(picture: Any) -> Any:
    superpixels = skimage.segmentation.slic(picture, n_segments=400, start_label=0)
    graph = skimage.graph.rag_mean_color(skimage.color.rgb2lab(picture), superpixels)
    return skimage.graph.cut_threshold(superpixels, graph, 8)
