"""The methods that this package is measured against. Each takes a frame and gives labels."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.core.sample import Sample

_SAM = "facebook/sam2.1-hiera-tiny"


def graph_segmentation(sample: Sample) -> np.ndarray:
    method = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 400, 400)
    return method.processImage(sample.color)


def plane_and_clusters(sample: Sample) -> np.ndarray:
    """The usual table-top recipe: 5 mm voxels, one RANSAC plane, and DBSCAN at 15 mm."""
    import open3d

    frame = Frame.of(sample.color, sample.depth, sample.camera)
    near = frame.valid & (frame.depth < 2)
    voxels = np.floor(frame.points[near] / 0.005).astype(np.int64)
    _, first, voxel_of = np.unique(voxels @ (1 << 40, 1 << 20, 1), True, True)
    points = frame.points[near][first].astype(float)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    open3d.utility.random.seed(0)
    plane = cloud.segment_plane(0.008, 3, 200)[0]
    above = np.flatnonzero((points @ plane[:3] + plane[3]) * np.sign(plane[3]) > 0.008)
    clusters, labels = np.zeros(len(points), int), np.zeros(frame.shape, int)
    clusters[above] = np.array(cloud.select_by_index(above).cluster_dbscan(0.015, 10)) + 1
    labels[near] = clusters[voxel_of]
    return labels * (np.bincount(labels.ravel()) >= 300)[labels]


def segment_anything(sample: Any) -> np.ndarray:
    """SAM 2.1, given the point deepest inside each true object. Its best-scored mask counts."""
    import torch

    processor, model = _sam()
    ids = np.flatnonzero(np.bincount(sample.labels.ravel())[2:] >= 300) + 2
    masks = (np.pad(sample.labels == n, 1).view(np.uint8) for n in ids)
    clicks = [cv2.minMaxLoc(cv2.distanceTransform(mask, cv2.DIST_L2, 3))[3] for mask in masks]
    inputs = processor(
        images=sample.color,
        input_points=[[[[x - 1, y - 1]] for x, y in clicks]],
        input_labels=[[[1]] * len(clicks)],
        return_tensors="pt",
    )
    with torch.inference_mode():
        outputs = model(**inputs)
    best = outputs.pred_masks[0][range(len(ids)), outputs.iou_scores[0].argmax(dim=1)].numpy()
    found = [cv2.resize(logits, sample.labels.shape[::-1]) > 0 for logits in best]
    labels = np.zeros(sample.labels.shape, int)
    for number, mask in enumerate(sorted(found, key=np.count_nonzero, reverse=True), 1):
        labels[mask] = number  # a smaller mask lies on top
    return labels


@cache
def _sam() -> tuple[Any, Any]:
    from transformers import Sam2Model, Sam2Processor

    return Sam2Processor.from_pretrained(_SAM), Sam2Model.from_pretrained(_SAM).eval()
