"""Clock repair, resampling, filtering, derivatives and stroke segmentation."""

from inktrace.kinematics.motion import Motion, motion_of
from inktrace.kinematics.segmentation import SEGMENTATIONS, stroke_bounds

__all__ = ["SEGMENTATIONS", "Motion", "motion_of", "stroke_bounds"]
