"""Finding the same picture: an inverted index of keypoints proposes, and the pixels prove."""
