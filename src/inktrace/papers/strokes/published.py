"""The stroke paper's own figures, from its private recordings of 89 patients and 85 controls."""

from typing import Any

CELLS = ("rnn", "lstm", "gru")
GRID = tuple((window, stride) for window in (60, 70, 80) for stride in (1, 2, 5))
HIGHLIGHTED = {"rnn": (80, 5), "lstm": (80, 5), "gru": (60, 1)}
"""The window and stride that the paper's Table 7 shows for each cell."""
NETWORK_SETTINGS: dict[str, Any] = {"standardise": True}
ENSEMBLE_SETTINGS: dict[str, Any] = {"recording_wide": True}
"""Where the paper differs from the methods' defaults. With these, they are near chance on long recordings."""

PEOPLE = (
    ("AD patients", 89, (71.5, 9.5), (10.8, 5.1), 46, 44),
    ("controls", 85, (68.9, 12.0), (12.9, 4.4), 51, 39),
)

Figures = tuple[float, float, float, float, float, float]
"""Accuracy, sensitivity and specificity in percent, each followed by its standard deviation over folds."""

NETWORKS: dict[str, tuple[Figures, ...]] = {
    "rnn": (
        (61.8, 26.3, 45.3, 20.1, 72.8, 33.0),
        (49.6, 26.2, 23.1, 11.9, 77.9, 34.4),
        (59.7, 19.0, 83.3, 37.4, 39.1, 41.4),
        (55.8, 31.9, 58.3, 31.2, 60.0, 49.6),
        (49.7, 25.2, 33.3, 17.1, 63.3, 42.4),
        (46.5, 25.5, 26.1, 37.4, 62.6, 42.5),
        (66.2, 13.5, 35.6, 18.8, 81.9, 20.8),
        (60.9, 28.6, 49.0, 35.7, 68.5, 46.3),
        (67.9, 24.1, 62.5, 42.6, 20.0, 44.7),
    ),
    "lstm": (
        (61.1, 20.7, 83.4, 21.3, 46.5, 37.2),
        (54.7, 22.8, 89.2, 19.2, 30.1, 37.6),
        (62.3, 18.7, 63.6, 37.6, 62.0, 39.8),
        (57.1, 25.8, 76.1, 16.1, 42.6, 37.6),
        (54.7, 23.8, 73.7, 18.1, 35.1, 39.1),
        (54.1, 23.4, 79.4, 29.1, 34.6, 38.9),
        (61.8, 31.6, 72.3, 20.9, 51.8, 42.3),
        (61.8, 31.6, 74.1, 15.9, 43.4, 42.4),
        (64.5, 18.3, 78.7, 25.0, 32.2, 35.6),
    ),
    "gru": (
        (62.4, 17.5, 90.1, 7.5, 40.4, 34.4),
        (61.8, 18.9, 87.0, 14.3, 37.6, 36.4),
        (55.1, 16.5, 75.0, 37.4, 34.7, 34.6),
        (57.3, 18.3, 89.1, 14.3, 31.6, 30.5),
        (61.4, 16.5, 88.5, 14.7, 34.4, 35.3),
        (56.7, 19.6, 75.0, 37.4, 40.4, 34.6),
        (60.0, 25.0, 71.4, 18.9, 49.7, 42.3),
        (51.8, 29.8, 78.3, 19.9, 32.2, 35.6),
        (54.0, 21.0, 78.7, 25.0, 30.4, 35.6),
    ),
}
"""Tables 4 to 6, in the order of `GRID`."""

ENSEMBLES: dict[str, Figures] = {
    "vote": (77.9, 5.26, 78.55, 5.45, 77.25, 5.38),
    "weighted-vote": (74.81, 9.15, 75.48, 9.35, 74.15, 9.28),
    "ranking": (80.18, 6.22, 80.85, 6.42, 79.52, 6.35),
    "stacking": (77.3, 9.5, 77.95, 9.68, 76.65, 9.62),
}
