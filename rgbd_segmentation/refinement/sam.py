"""SAM 2.1, prompted by the objects that were found. It needs the extra [refine]."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
import transformers

from ..errors import ModelError
from .choice import Proposal


class Sam:
    """`model` is a name on the Hugging Face Hub, or a folder that `save_pretrained` wrote."""

    def __init__(self, model: str | Path) -> None:
        transformers.logging.set_verbosity_error()  # it warns that the weights also suit video
        transformers.logging.disable_progress_bar()
        try:
            self._processor = transformers.Sam2Processor.from_pretrained(model)
            network, loading = transformers.Sam2Model.from_pretrained(
                model, output_loading_info=True
            )
        except Exception as cause:  # the Hub, JSON and safetensors each have errors of their own
            raise ModelError(f"cannot load SAM 2.1 from {model}: {cause}") from cause
        if loading["missing_keys"]:  # which would be left at random
            raise ModelError(f"{model} does not hold the weights of SAM 2.1")
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network = network.to(device).eval()

    @torch.inference_mode()
    def propose(self, color: np.ndarray, labels: np.ndarray) -> Iterator[Proposal]:
        """For each object, a mask from its box, and three from the point deepest inside it."""
        network = self._network
        image = self._processor(
            images=color, return_tensors="pt", input_data_format="channels_last"
        )
        pixels = image["pixel_values"].to(network.device)
        embeddings = network.get_image_embeddings(pixels)
        scale = np.divide(pixels.shape[-2:], labels.shape)[::-1]

        def scaled(*points: tuple[float, float]) -> torch.Tensor:
            return pixels.new_tensor(np.multiply(points, scale))

        for number in np.unique(labels[labels > 0]).tolist():
            mask = (labels == number).view(np.uint8)
            x, y, width, height = cv2.boundingRect(mask)
            box = scaled((x - 0.5, y - 0.5), (x + width - 0.5, y + height - 0.5))
            inside = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
            for prompt in (
                {"input_boxes": box.view(1, 1, 4), "multimask_output": False},
                {"input_points": scaled(cv2.minMaxLoc(inside)[3]).view(1, 1, 1, 2)},
            ):
                answer = network(image_embeddings=embeddings, **prompt)
                masks, qualities = answer.pred_masks[0, 0].float().cpu(), answer.iou_scores[0, 0]
                for logits, quality in zip(masks.numpy(), qualities.tolist(), strict=True):
                    yield Proposal(number, logits, quality)


@lru_cache(maxsize=1)
def load_sam(model: str | Path, threads: int) -> Sam:
    torch.set_num_threads(threads)
    return Sam(model)
